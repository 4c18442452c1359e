import { messageOf } from "../../common/errors.ts";
import { colorize, oneLine, stripControls } from "../terminal/print.ts";

/** One entry of `doctor`'s output. `--json` prints these fields. */
export interface CheckResult {
  topic: string;
  status: "ok" | "warning" | "problem";
  detail: string;
  fix?: string;
  /** Nothing could land while this lasts, so `start` refuses. */
  wastesNight?: boolean;
}

export const ok = (topic: string, detail: string): CheckResult => ({ topic, status: "ok", detail });

export const warning = (topic: string, detail: string, fix: string): CheckResult => ({
  topic,
  status: "warning",
  detail,
  fix,
});

export const blockingProblem = (topic: string, detail: string, fix: string): CheckResult => ({
  ...warning(topic, detail, fix),
  status: "problem",
  wastesNight: true,
});

/** For an error that would stop the daemon. Its message says what is wrong, and then what to do. */
export function problemFromError(topic: string, error: unknown): CheckResult {
  const message = messageOf(error);
  const [, detail = message, fix = "Fix this, and run `nightmill doctor` again."] =
    /^(.+?)\n(.+)$/s.exec(message) ?? /^(.+?\.) (.+)$/s.exec(message) ?? [];
  return blockingProblem(topic, detail, fix);
}

const COLOURS = { ok: "green", warning: "yellow", problem: "red" } as const;
const TOPIC_COLUMNS = 10;

export function describeCheckResults(results: CheckResult[]): string[] {
  const indent = " ".repeat("problem".length + TOPIC_COLUMNS + 3);
  return results.flatMap(({ topic, status, detail, fix }) => {
    const [first, ...more] = stripControls(detail).split("\n");
    return [
      `${colorize(COLOURS[status], status.padEnd(7))}  ${topic.padEnd(TOPIC_COLUMNS)} ${first}`,
      ...[...more, ...(fix ? [`Fix: ${oneLine(fix)}`] : [])].map((line) => (indent + line).trimEnd()),
    ];
  });
}

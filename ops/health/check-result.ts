import { messageOf } from "../../common/errors.ts";
import { oneLine, paint, plain } from "../terminal/print.ts";

export interface Finding {
  topic: string;
  status: "ok" | "warning" | "problem";
  detail: string;
  fix?: string;
  /** Nothing could land while this lasts, so `start` refuses. */
  wastesNight?: boolean;
}

export const ok = (topic: string, detail: string): Finding => ({ topic, status: "ok", detail });

export const warning = (topic: string, detail: string, fix: string): Finding => ({
  topic,
  status: "warning",
  detail,
  fix,
});

export const blocker = (topic: string, detail: string, fix: string): Finding => ({
  ...warning(topic, detail, fix),
  status: "problem",
  wastesNight: true,
});

/** An error that the daemon would stop on. Its message says what is wrong, and then what to do. */
export function refusal(topic: string, error: unknown): Finding {
  const message = messageOf(error);
  const [, detail = message, fix = "Mend this, and run `nightmill doctor` again."] =
    /^(.+?)\n(.+)$/s.exec(message) ?? /^(.+?\.) (.+)$/s.exec(message) ?? [];
  return blocker(topic, detail, fix);
}

const COLOURS = { ok: "green", warning: "yellow", problem: "red" } as const;
const TOPIC_COLUMNS = 10;

export function describeFindings(findings: Finding[]): string[] {
  const indent = " ".repeat("problem".length + TOPIC_COLUMNS + 3);
  return findings.flatMap(({ topic, status, detail, fix }) => {
    const [first, ...more] = plain(detail).split("\n");
    return [
      `${paint(COLOURS[status], status.padEnd(7))}  ${topic.padEnd(TOPIC_COLUMNS)} ${first}`,
      ...[...more, ...(fix ? [`Fix: ${oneLine(fix)}`] : [])].map((line) => (indent + line).trimEnd()),
    ];
  });
}

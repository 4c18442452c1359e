import { Failure } from "../../../common/errors.ts";
import { findPaths } from "../../../config/paths.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { formatClockTime } from "../../format/time.ts";
import { describeEvent } from "../../status/describe-event.ts";
import { withFacts } from "../../status/facts.ts";
import { readPatch, readTaskHistory } from "../../status/task-history.ts";
import { colorize, oneLine, print, printJson, stripControls } from "../../terminal/print.ts";

const block = (heading: string, text: string | null): string[] =>
  text ? ["", colorize("bold", heading), stripControls(text).trimEnd().replace(/^/gm, "  ")] : [];

export const run: CommandHandler<{ diff?: boolean }> = async ({ folder, args: [name = ""], options }) => {
  const paths = findPaths(folder);
  const { history, config } = await withFacts(paths, async (facts) => ({
    history: await readTaskHistory(name, facts, paths),
    config: facts.config,
  }));
  const { id, title, state, reason, next, events, work, evidence, details, summary, proof, lastFailure } = history;
  if (options.diff) {
    const patch = await readPatch(history, paths, config);
    if (patch === undefined) throw new Failure(`${id} has no kept work.`);
    // A patch that is piped must stay exact, apart from its secrets.
    process.stdout.write(process.stdout.isTTY ? stripControls(patch) : patch);
  } else if (options.json) printJson(history);
  else {
    const steps = events.flatMap((event) => {
      const text = describeEvent(event);
      return text ? [`  ${colorize("dim", formatClockTime(event.at, true))} ${oneLine(text)}`] : [];
    });
    print(
      colorize("bold", oneLine(title)),
      oneLine(`${id} is ${state}${evidence ? `, ${evidence}` : ""}${reason ? `: ${reason}` : ""}`),
      ...(next ? [`→ ${oneLine(next)}`] : []),
      ...block(
        "Its steps",
        history.planSteps.map((step) => oneLine(`${step.id} is ${step.state}: ${step.title}`)).join("\n"),
      ),
      ...block("To decide by", details),
      ...block("The builder's summary", summary && !details?.includes(summary) ? summary : null),
      ...block("Proof", proof.join("\n")),
      ...(steps.length > 0 ? ["", ...steps] : []),
      ...block("The last failure", lastFailure),
      ...(work
        ? ["", oneLine(`Its change: nightmill show ${id} --diff`), oneLine(`Its output: nightmill logs ${id}`)]
        : []),
    );
  }
  return 0;
};

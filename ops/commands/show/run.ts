import { Failure } from "../../../common/errors.ts";
import { findPaths } from "../../../config/paths.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { clockTime } from "../../format/time.ts";
import { describeEvent } from "../../status/describe-event.ts";
import { withFacts } from "../../status/facts.ts";
import { patchOf, storyOf } from "../../status/task-history.ts";
import { oneLine, paint, plain, print, printJson } from "../../terminal/print.ts";

export const run: CommandHandler<{ diff?: boolean }> = async ({ folder, args: [name = ""], options }) => {
  const paths = findPaths(folder);
  const story = await withFacts(paths, (facts) => storyOf(name, facts, paths));
  const { id, title, state, reason, next, events, work, evidence } = story;
  if (options.diff) {
    const patch = await patchOf(story, paths);
    if (patch === undefined) throw new Failure(`${id} has no kept work.`);
    // A patch that is piped must stay exact.
    process.stdout.write(process.stdout.isTTY ? plain(patch) : patch);
  } else if (options.json) printJson(story);
  else {
    const steps = events.flatMap((event) => {
      const text = describeEvent(event);
      return text ? [`  ${paint("dim", clockTime(event.at, true))} ${oneLine(text)}`] : [];
    });
    print(
      paint("bold", oneLine(title)),
      oneLine(`${id} is ${state}${reason ? `: ${reason}` : ""}`),
      ...(next ? [`→ ${oneLine(next)}`] : []),
      ...(steps.length > 0 ? ["", ...steps] : []),
      ...(evidence ? ["", paint("bold", "The last failure"), plain(evidence).trimEnd().replace(/^/gm, "  ")] : []),
      ...(work
        ? ["", oneLine(`Its change: nightmill show ${id} --diff`), oneLine(`Its output: nightmill logs ${id}`)]
        : []),
    );
  }
  return 0;
};

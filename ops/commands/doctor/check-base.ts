import { PROGRAM } from "../../../common/package-files.ts";
import type { Config } from "../../../config/config.ts";
import type { Paths } from "../../../config/paths.ts";
import { submit } from "../../../daemon/control/submit.ts";
import { errorReply } from "../../../lanes/socket/client.ts";
import { readLedger } from "../../../ledger/reader.ts";
import { blockingProblem, type CheckResult, ok } from "../../health/check-result.ts";

const LINES_SHOWN = 15;
const NO_NAMES = "No gate names its tests, so a silenced test is harder to notice. See `junit` in docs/proof.md.";

/** The likeliest reason why a command that works for the owner fails in a worktree. The first match counts. */
const CAUSES: [RegExp, string][] = [
  [
    /`sandbox: \{ ports/,
    "List that port under `sandbox.ports`, or have the gates start their own server under `services`.",
  ],
  [/read-only file system|EROFS/i, "Name the folder that it writes under `sandbox.writable`."],
  [
    /: (command )?not found|No module named|Cannot find (module|package)/,
    "Install what is missing, in `setup` or on your PATH. Each gate must build what it needs.",
  ],
  [/\bE?40[13]\b|ENEEDAUTH/, "The sandbox hides credentials. Name a read-only token's variable under `sandbox.env`."],
];
const DEFAULT_FIX =
  "Make it pass in a fresh clone. Ignored files that it needs go under `copy`, and variables under `sandbox.env`.";

/** Has the daemon run `setup` and the gates on the branch, exactly as a night would. The night reuses a pass. */
export async function checkBase(paths: Paths, config: Config): Promise<CheckResult> {
  const { exit, text } = await submit(paths, { kind: "check-base" }, PROGRAM).catch(errorReply);
  const where = `on the branch${config.sandbox === "off" ? "" : ", in the sandbox"}`;
  if (exit === 0) {
    const { gates } = await readLedger(paths.ledger, (ledger) => ledger.factory);
    const namesTests = config.gates.some(({ name }) => gates[name]?.reportsTests);
    return ok("gates", `${text}, ${where}${namesTests ? "" : `\n${NO_NAMES}`}`);
  }
  const lines = text.split("\n");
  const shown = lines.length > LINES_SHOWN ? [lines[0], "...", ...lines.slice(-LINES_SHOWN)] : lines;
  const fix = CAUSES.find(([pattern]) => pattern.test(text))?.[1] ?? DEFAULT_FIX;
  return blockingProblem("gates", [`Failed ${where}:`, ...shown].join("\n"), fix);
}

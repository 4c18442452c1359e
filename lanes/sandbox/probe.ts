import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../common/errors.ts";
import { describeExit, succeeded } from "../process/exit-status.ts";
import type { Sandbox } from "../process/process.ts";
import { SANDBOX_OFF_HINT, type SandboxBackend } from "./backend.ts";

const SCRIPT = `
echo written > own
(echo written > ../outside/file) 2>/dev/null
(read -r line < ../secret) 2>/dev/null && echo "the state folder can be read"
[ -r "$1/.git" ] && echo "your checkout can be read"
exit 0`;

/** Checks that the sandbox works, by running a script against sample files that it creates in the hidden `folder`. */
export async function probeSandbox(
  sandbox: Sandbox,
  backend: SandboxBackend,
  folder: string,
  checkout: string,
): Promise<void> {
  const sample = mkdtempSync(join(folder, "probe-"));
  try {
    const cwd = join(sample, "tree");
    const outside = join(sample, "outside");
    for (const path of [cwd, outside]) mkdirSync(path);
    writeFileSync(join(sample, "secret"), "secret\n");
    const { exit, stdoutTail, stderrTail } = await sandbox.run({
      argv: ["/bin/sh", "-c", SCRIPT, "probe", checkout],
      cwd,
      access: { readable: [outside] },
      logFile: join(sample, "log"),
      limits: { totalMs: 30_000 },
    });
    if (!succeeded(exit)) {
      const details = exit.kind === "could-not-run" || !stderrTail ? "" : ` (${stderrTail.trim()})`;
      throw new UserError(
        `The sandbox's probe ${describeExit(exit)}${details}\n${backend.suggestFix()} ${SANDBOX_OFF_HINT}`,
      );
    }
    const problems = stdoutTail.split("\n").filter(Boolean);
    if (existsSync(join(outside, "file"))) problems.push("a read-only folder can be written");
    if (!existsSync(join(cwd, "own"))) problems.push("a worktree cannot be written");
    if (problems.length === 0) return;
    throw new UserError(
      `The sandbox does not work: ${problems.join(", ")}. Check that \`sandbox.writable\` includes none of these paths. ${SANDBOX_OFF_HINT}`,
    );
  } finally {
    rmSync(sample, { recursive: true, force: true });
  }
}

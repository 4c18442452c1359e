import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../common/errors.ts";
import { describeExit, succeeded } from "../process/exit-status.ts";
import type { Sandbox } from "../process/process.ts";
import { OR_TURN_OFF, type Wall } from "./wall.ts";

const SCRIPT = `
echo written > own
(echo written > ../outside/file) 2>/dev/null
(read -r line < ../secret) 2>/dev/null && echo "the state folder can be read"
[ -r "$1/.git" ] && echo "your checkout can be read"
exit 0`;

/** Proves on a sample, made inside the hidden `folder`, that the wall holds. */
export async function probe(sandbox: Sandbox, wall: Wall, folder: string, checkout: string): Promise<void> {
  const sample = mkdtempSync(join(folder, "probe-"));
  try {
    const [cwd, outside] = [join(sample, "tree"), join(sample, "outside")];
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
      const said = exit.kind === "could-not-run" || !stderrTail ? "" : ` (${stderrTail.trim()})`;
      throw new UserError(`The sandbox's probe ${describeExit(exit)}${said}\n${wall.remedy()} ${OR_TURN_OFF}`);
    }
    const breaches = stdoutTail.split("\n").filter(Boolean);
    if (existsSync(join(outside, "file"))) breaches.push("a read-only folder can be written");
    if (!existsSync(join(cwd, "own"))) breaches.push("a worktree cannot be written");
    if (breaches.length === 0) return;
    throw new UserError(
      `The sandbox does not hold: ${breaches.join(", ")}. Check that \`sandbox.writable\` names nothing of these. ${OR_TURN_OFF}`,
    );
  } finally {
    rmSync(sample, { recursive: true, force: true });
  }
}

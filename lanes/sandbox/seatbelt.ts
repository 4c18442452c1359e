import { spawnSync } from "node:child_process";
import { mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { ProcessResult, ProcessSpec } from "../process/process.ts";
import { supervise } from "../process/supervise.ts";
import type { SandboxBackend } from "./backend.ts";
import { type MountRules, resolvePath } from "./mount-rules.ts";
import { buildSeatbeltProfile } from "./seatbelt-profile.ts";

export function openSeatbelt(): SandboxBackend {
  const userTemp = findUserTemp();
  return {
    name: "seatbelt",
    run: (spec, rules) => run(spec, rules, userTemp),
    suggestFix: () => "Seatbelt cannot start inside another sandbox, so start Nightmill from an ordinary terminal.",
  };
}

/** The system is asked, because TMPDIR may be unset or name another folder. */
function findUserTemp(): string | undefined {
  const { status, stdout } = spawnSync("/usr/bin/getconf", ["DARWIN_USER_TEMP_DIR"], { encoding: "utf8" });
  const located = status === 0 ? resolvePath(stdout.trim()) : undefined;
  return located?.found === "folder" ? located.path : undefined;
}

async function run(spec: ProcessSpec, rules: MountRules, userTemp?: string): Promise<ProcessResult> {
  // The usual temp folder's path would use up more than half of the 103 bytes that a socket's path may have.
  const temp = realpathSync(mkdtempSync("/tmp/nm-"));
  // zsh keeps here-documents under TMPPREFIX, and ignores TMPDIR.
  const env: ProcessSpec["env"] = { TMPPREFIX: join(temp, "zsh"), ...spec.env, TMPDIR: temp };
  rules.add({ path: temp, access: "writable" });
  for (const { source, variable } of rules.ordered()) {
    if (!source || !variable) continue;
    rules.add({ path: source, access: "readable" });
    env[variable] = source;
  }
  const result = await supervise({
    ...spec,
    argv: ["/usr/bin/sandbox-exec", "-p", buildSeatbeltProfile(rules, userTemp), ...spec.argv],
    env,
  });
  await rm(temp, { recursive: true, force: true }).catch(() => {});
  const failed = result.exit.kind === "exited" && result.exit.code !== 0 && result.tail.startsWith("sandbox-exec: ");
  return failed ? { ...result, exit: { kind: "could-not-run", reason: result.tail.trim() } } : result;
}

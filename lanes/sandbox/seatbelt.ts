import { mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { ProcessResult, ProcessSpec } from "../process/process.ts";
import { supervise } from "../process/supervise.ts";
import type { SandboxBackend } from "./backend.ts";
import { type AccessMode, type MountRules, realPathIfCreated } from "./mount-rules.ts";

const BASE = [
  "(version 1)",
  "(allow default)",
  "(deny file-write*)",
  '(allow file-write* (subpath "/dev"))',
  // Each of these would let a process make another one act outside the sandbox.
  "(deny appleevent-send lsopen job-creation)",
  "(deny signal)",
  "(allow signal (target same-sandbox))",
];
// Apple's git and compilers are stubs that keep this cache in the user's temp folder, whatever TMPDIR says.
const XCRUN_CACHE = '(allow file-read* file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/T/xcrun_db"))';

// Seatbelt can only allow and deny: it cannot put an empty folder or another file in a path's place.
const PERMISSIONS: Record<AccessMode, { read: boolean; write: boolean }> = {
  writable: { read: true, write: true },
  scratch: { read: true, write: true },
  readable: { read: true, write: false },
  hidden: { read: false, write: false },
  emptied: { read: false, write: false },
  replaced: { read: false, write: false },
};

export const seatbelt: SandboxBackend = {
  name: "seatbelt",
  run,
  suggestFix: () => "Seatbelt cannot start inside another sandbox, so start Nightmill from an ordinary terminal.",
};

async function run(spec: ProcessSpec, rules: MountRules): Promise<ProcessResult> {
  const temp = realpathSync(mkdtempSync(join(tmpdir(), "nm-")));
  const env: ProcessSpec["env"] = { ...spec.env, TMPDIR: temp };
  rules.add({ path: temp, access: "writable" });
  for (const { source, variable } of rules.ordered()) {
    if (!source || !variable) continue;
    rules.add({ path: source, access: "readable" });
    env[variable] = source;
  }
  const result = await supervise({
    ...spec,
    argv: ["/usr/bin/sandbox-exec", "-p", buildSeatbeltProfile(rules), ...spec.argv],
    env,
  });
  await rm(temp, { recursive: true, force: true }).catch(() => {});
  const failed = result.exit.kind === "exited" && result.exit.code !== 0 && result.tail.startsWith("sandbox-exec: ");
  return failed ? { ...result, exit: { kind: "could-not-run", reason: result.tail.trim() } } : result;
}

/** In a Seatbelt profile the last matching line wins, so the rules are written in their own order. */
export function buildSeatbeltProfile(rules: MountRules): string {
  const verb = (allowed: boolean): string => (allowed ? "allow" : "deny");
  const lines = [...BASE];
  const ancestors = new Set<string>();
  for (const rule of rules.ordered()) {
    // Most known credentials do not exist, and a profile's size is limited.
    if (rule.access === "emptied" && rule.found === "nothing") continue;
    const { read, write } = PERMISSIONS[rule.access];
    const path = realPathIfCreated(rule.path);
    const where = `(subpath ${quote(path)})`;
    lines.push(`(${verb(read)} file-read* ${where})`, `(${verb(write)} file-write* ${where})`);
    lines.push(`(${verb(read)} network-outbound (remote unix-socket ${where}))`);
    // Resolving a path reads the metadata of each folder above it.
    for (let folder of read ? [dirname(path), ...rule.aliases] : []) {
      for (; !ancestors.has(folder); folder = dirname(folder)) ancestors.add(folder);
    }
  }
  const ancestorFilters = [...ancestors].map((path) => `(literal ${quote(path)})`).join(" ");
  return [...lines, `(allow file-read-metadata ${ancestorFilters})`, XCRUN_CACHE].join("\n");
}

const quote = (path: string): string => `"${path.replace(/["\\]/g, "\\$&")}"`;

import { mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { ProcessResult, ProcessSpec } from "../process/process.ts";
import { supervise } from "../process/supervise.ts";
import { futurePath, type Reach, type Rules } from "./rules.ts";
import type { Wall } from "./wall.ts";

const BASE = [
  "(version 1)",
  "(allow default)",
  "(deny file-write*)",
  '(allow file-write* (subpath "/dev"))',
  // Each of these would have another process act outside the sandbox.
  "(deny appleevent-send lsopen job-creation)",
  "(deny signal)",
  "(allow signal (target same-sandbox))",
];
// Apple's git and compilers are stubs that keep this cache in the user's temp folder, whatever TMPDIR says.
const XCRUN_CACHE = '(allow file-read* file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/T/xcrun_db"))';

// Seatbelt can only allow and deny: it cannot put an empty folder or another file in a path's place.
const RIGHTS: Record<Reach, { read: boolean; write: boolean }> = {
  writable: { read: true, write: true },
  scratch: { read: true, write: true },
  readable: { read: true, write: false },
  hidden: { read: false, write: false },
  emptied: { read: false, write: false },
  replaced: { read: false, write: false },
};

export const seatbelt: Wall = {
  run,
  remedy: () => "Seatbelt cannot start inside another sandbox, so start Nightmill from an ordinary terminal.",
};

async function run(spec: ProcessSpec, rules: Rules): Promise<ProcessResult> {
  const temp = realpathSync(mkdtempSync(join(tmpdir(), "nm-")));
  const env: ProcessSpec["env"] = { ...spec.env, TMPDIR: temp };
  rules.add({ path: temp, reach: "writable" });
  for (const { source, variable } of rules.ordered()) {
    if (!source || !variable) continue;
    rules.add({ path: source, reach: "readable" });
    env[variable] = source;
  }
  const result = await supervise({
    ...spec,
    argv: ["/usr/bin/sandbox-exec", "-p", seatbeltProfile(rules), ...spec.argv],
    env,
  });
  await rm(temp, { recursive: true, force: true }).catch(() => {});
  const failed = result.exit.kind === "exited" && result.exit.code !== 0 && result.tail.startsWith("sandbox-exec: ");
  return failed ? { ...result, exit: { kind: "could-not-run", reason: result.tail.trim() } } : result;
}

/** In a profile the last matching line wins, which is the order of the rules. */
export function seatbeltProfile(rules: Rules): string {
  const verb = (allowed: boolean): string => (allowed ? "allow" : "deny");
  const lines = [...BASE];
  const passages = new Set<string>();
  for (const rule of rules.ordered()) {
    // Most known credentials do not exist, and a profile's size is limited.
    if (rule.reach === "emptied" && rule.found === "nothing") continue;
    const { read, write } = RIGHTS[rule.reach];
    const path = futurePath(rule.path);
    const where = `(subpath ${quote(path)})`;
    lines.push(`(${verb(read)} file-read* ${where})`, `(${verb(write)} file-write* ${where})`);
    lines.push(`(${verb(read)} network-outbound (remote unix-socket ${where}))`);
    // Resolving a path looks at each folder on the way to it.
    for (let step of read ? [dirname(path), ...rule.aliases] : []) {
      for (; !passages.has(step); step = dirname(step)) passages.add(step);
    }
  }
  const passable = [...passages].map((path) => `(literal ${quote(path)})`).join(" ");
  return [...lines, `(allow file-read-metadata ${passable})`, XCRUN_CACHE].join("\n");
}

const quote = (path: string): string => `"${path.replace(/["\\]/g, "\\$&")}"`;

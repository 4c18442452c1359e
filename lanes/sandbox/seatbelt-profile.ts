// The text of a Seatbelt profile. It allows by default, like the Linux sandbox, because a project's own tools need
// more system services than any list names. The last matching line wins.
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { type AccessMode, type MountRules, realPathIfCreated } from "./mount-rules.ts";

const quote = (text: string): string => `"${text.replace(/["\\]/g, "\\$&")}"`;
const startingWith = (path: string): string => `(regex ${quote(`^${path.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}`)})`;
const services = (...names: string[]): string => names.map((name) => `(global-name ${quote(name)})`).join(" ");

const BASE = [
  "(version 1)",
  "(allow default)",
  "(deny file-write*)",
  '(allow file-write* (subpath "/dev"))',
  // A step may write to the terminals that it opens itself, and not to the owner's.
  `(deny file-write* ${startingWith("/dev/ttys")})`,
  `(allow file-write* (require-all ${startingWith("/dev/ttys")} (extension "com.apple.sandbox.pty")))`,
  // Each of these would let a process make another one act outside the sandbox.
  "(deny appleevent-send lsopen job-creation user-preference-write)",
  '(deny mach-lookup (xpc-service-name-prefix "com.docker."))',
  `(deny mach-lookup ${services("com.apple.pasteboard.1")})`,
  // The daemon's environment holds every agent's key, and macOS shows it to any process of the same user unless both
  // process-info and the sysctl are denied.
  "(deny signal process-info* mach-priv-task-port)",
  "(allow signal process-info* mach-priv-task-port (target same-sandbox))",
  '(deny sysctl-read (sysctl-name-prefix "kern.procargs"))',
  // Where the Keychain is open, this would hand the owner's password to any `git push`.
  '(deny process-exec (regex "/git-credential-osxkeychain$"))',
];

/**
 * These answer for the Keychain without the caller reading its files. `com.apple.SecurityServer` is not among them:
 * TLS needs it, and it only decrypts what the caller has read from those files.
 */
const KEYCHAIN_SERVICES = services("com.apple.securityd.xpc", "com.apple.secd", "com.apple.security.agent");

// Seatbelt can only allow and deny: it cannot put an empty folder or another file in a path's place.
const PERMISSIONS: Record<AccessMode, { read: boolean; write: boolean }> = {
  writable: { read: true, write: true },
  scratch: { read: true, write: true },
  readable: { read: true, write: false },
  hidden: { read: false, write: false },
  emptied: { read: false, write: false },
  replaced: { read: false, write: false },
};

/** How the names of Nightmill's temporary folders start. They hold sockets, copies of logins and trees under review. */
const OWN_PREFIXES = ["nightmill-", "nm-"];

const verb = (allowed: boolean): string => (allowed ? "allow" : "deny");

/** `userTemp` is the real path of the Darwin user temp folder, which Apple's tools use whatever TMPDIR says. */
export function buildSeatbeltProfile(rules: MountRules, userTemp?: string): string {
  const opensUserTemp = userTemp !== undefined && rules.at(userTemp)?.access !== "hidden";
  if (opensUserTemp) rules.add({ path: userTemp, access: "scratch" });
  const lines = [...BASE];
  const resolvable = new Set<string>();
  const pinned = new Set<string>();
  for (const rule of rules.ordered()) {
    // Most known credentials do not exist, and a profile's size is limited.
    if (rule.access === "emptied" && rule.found === "nothing") continue;
    const { read, write } = PERMISSIONS[rule.access];
    const path = realPathIfCreated(rule.path);
    const where = `(subpath ${quote(path)})`;
    lines.push(`(${verb(read)} file-read* ${where})`, `(${verb(write)} file-write* ${where})`);
    lines.push(`(${verb(read)} network-outbound (remote unix-socket ${where}))`);
    if (opensUserTemp && path === userTemp) lines.push(...userTempLines(userTemp));
    // Resolving a path reads the metadata of each folder above it.
    if (read) for (const start of [dirname(path), ...rule.aliases]) addWithAncestors(resolvable, start);
    // Rules go by path, so renaming a folder above a protected one would take away its protection.
    if (!write) addWithAncestors(pinned, dirname(path));
  }
  const literals = (paths: string[]): string => paths.map((path) => `(literal ${quote(path)})`).join(" ");
  const movable = [...pinned].filter((folder) => PERMISSIONS[rules.at(folder)?.access ?? "readable"].write);
  lines.push(`(allow file-read-metadata ${literals([...resolvable])})`);
  // With no filter, the line would apply to every path.
  if (movable.length > 0) lines.push(`(deny file-write-unlink ${literals(movable)})`);
  return [...lines, ...keychainLines(rules, userTemp)].join("\n");
}

function addWithAncestors(paths: Set<string>, start: string): void {
  for (let path = start; !paths.has(path); path = dirname(path)) paths.add(path);
}

function keychainLines(rules: MountRules, userTemp?: string): string[] {
  const folder = realPathIfCreated(join(homedir(), "Library/Keychains"));
  const rule = rules.at(folder);
  if (rule?.path !== folder || !PERMISSIONS[rule.access].read) return [`(deny mach-lookup ${KEYCHAIN_SERVICES})`];
  // The Security framework locks a file in the user's cache folder, which lies beside the temp folder.
  return userTemp ? [`(allow file-write* (subpath ${quote(join(dirname(userTemp), "C/mds"))}))`] : [];
}

/** The folder is shared with the owner's programs, and with the daemons of all repositories. */
function userTempLines(folder: string): string[] {
  return [
    `(deny file-read* file-write* ${OWN_PREFIXES.map((prefix) => startingWith(join(folder, prefix))).join(" ")})`,
    // Editors keep sockets here that hand out credentials. Only those in a folder from a plain `mktemp -d` are open.
    `(deny network-outbound (remote unix-socket (subpath ${quote(folder)})))`,
    `(allow network-outbound (remote unix-socket ${startingWith(join(folder, "tmp."))}))`,
  ];
}

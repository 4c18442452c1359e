import { spawnSync } from "node:child_process";
import { readdirSync, readlinkSync } from "node:fs";
import { homedir, totalmem } from "node:os";
import { join } from "node:path";
import { UserError } from "../../common/errors.ts";
import { readTextOrEmpty } from "../../common/text-file.ts";
import type { Loopback, ProcessResult, ProcessSpec, SandboxedSpec } from "../process/process.ts";
import { findOnPath } from "../process/programs.ts";
import { supervise } from "../process/supervise.ts";
import { SANDBOX_OFF_HINT, type SandboxBackend } from "./backend.ts";
import { contains, isConcealed, type MountRules, type ResolvedRule, resolvePath } from "./mount-rules.ts";
import { Placeholders } from "./placeholders.ts";
import type { SandboxPolicy } from "./policy.ts";

// Root keeps its capabilities unless they are dropped, and could then undo the mounts.
const ISOLATION = ["--unshare-pid", "--unshare-ipc", "--die-with-parent", "--new-session", "--cap-drop", "ALL"];
const SYSTEM = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"];

const HOME_ENTRIES_MAX = 300;
const NOBODY = 65_534;

const INSTALLERS: [RegExp, string][] = [
  [/fedora|rhel|centos/, "sudo dnf install "],
  [/arch/, "sudo pacman -S "],
  [/suse/, "sudo zypper install "],
  [/alpine/, "sudo apk add "],
  [/nixos/, "nix-env -iA nixos."],
];

export function openBubblewrap(policy: SandboxPolicy): SandboxBackend {
  const program = findOnPath("bwrap");
  if (!program) {
    throw new UserError(
      `The sandbox needs bubblewrap, which is not installed. Run \`${findInstallCommand()}\`. ${SANDBOX_OFF_HINT}`,
    );
  }
  const placeholders = new Placeholders(policy.folder);
  return {
    name: "bubblewrap",
    async run(spec, rules) {
      const { loopback } = spec;
      if (loopback?.resolver)
        rules.add({ path: "/etc/resolv.conf", access: "replaced", source: policy.writeSubstitute(loopback.resolver) });
      const release = placeholders.acquire(rules, spec.cwd);
      try {
        const namespaces = [...userArgs(spec), ...(spec.isOffline ? ["--unshare-net"] : [])];
        return await run([...enterArgs(loopback), program, ...namespaces, ...buildMountArgs(rules, policy)], spec);
      } finally {
        release();
      }
    },
    suggestFix: () => suggestFix(program),
  };
}

const isRoot = (): boolean => process.getuid?.() === 0;

/** An ordinary user can enter a network namespace only together with the user namespace that owns it. */
function enterArgs(loopback: Loopback | undefined): string[] {
  if (!loopback) return [];
  return ["nsenter", `--target=${loopback.pid}`, "--net", ...(isRoot() ? [] : ["--user", "--preserve-credentials"])];
}

/** In the loopback's user namespace an ordinary user counts as root, so the command gets the user's own ids back. */
function userArgs({ loopback, asOrdinaryUser }: Pick<SandboxedSpec, "loopback" | "asOrdinaryUser">): string[] {
  if (isRoot() ? !asOrdinaryUser : !loopback) return [];
  const [uid, gid] = isRoot() ? [NOBODY, NOBODY] : [process.getuid?.(), process.getgid?.()];
  return ["--unshare-user", "--uid", String(uid), "--gid", String(gid)];
}

/** A temporary folder is in memory, and by default each may take half of it. */
function tmpfsArgs(path: string): string[] {
  const bytes = Math.floor(totalmem() / (path === "/tmp" ? 8 : 16));
  return [...(takesSizeOption() ? ["--size", String(bytes)] : []), "--tmpfs", path];
}

let hasSizeOption: boolean | undefined;

/** Older versions lack `--size`, and a setuid one refuses it. Options are read in order, so `--version` ends the trial. */
function takesSizeOption(): boolean {
  hasSizeOption ??=
    spawnSync(findOnPath("bwrap") ?? "bwrap", ["--size", "1", "--tmpfs", "/tmp", "--version"]).status === 0;
  return hasSizeOption;
}

async function run(bwrapArgv: string[], spec: ProcessSpec): Promise<ProcessResult> {
  const status: string[] = [];
  const result = await supervise({
    ...spec,
    argv: [
      ...bwrapArgv,
      ...ISOLATION,
      "--json-status-fd",
      "3",
      "--chdir",
      resolvePath(spec.cwd).path,
      "--",
      ...spec.argv,
    ],
    // As root, tar would try to restore file owners, which needs a capability that has been dropped.
    env: { TAR_OPTIONS: "--no-same-owner", ...spec.env, TMPDIR: "/tmp" },
    wrapper: { onStatus: (text) => status.push(text) },
  });
  // bubblewrap reports an exit code only if it managed to start the command.
  const { exit, stderrTail } = result;
  if (exit.kind !== "exited" || exit.code === 0 || status.join("").includes('"exit-code"')) return result;
  const bwrapError = stderrTail.split("\n").findLast((line) => /^(bwrap|nsenter): /.test(line));
  if (!bwrapError) return result;
  const reason = bwrapError.replace(
    /^bwrap: execvp (.+): No such file or directory$/,
    "$1 was not found in the sandbox",
  );
  return { ...result, exit: { kind: "could-not-run", reason } };
}

function buildMountArgs(rules: MountRules, policy: SandboxPolicy): string[] {
  const mounts = [...SYSTEM];
  const links: string[] = [];
  const remounts: string[] = [];
  const linked: string[] = [];
  const home = resolvePath(homedir()).path;
  for (const rule of rules.ordered()) {
    if (rule.found === "nothing") continue;
    const above = rules.above(rule.path);
    const mount =
      (rule.path === home && rule.access === "readable" && buildTemporaryHomeArgs(home, rules)) ||
      buildRuleArgs(rule, above, policy);
    mounts.push(...mount);
    // Made read-only last, because deeper mounts must first create their mount points in it.
    if (rule.access === "hidden" && mount.includes("--tmpfs")) remounts.push("--remount-ro", rule.path);
    for (const alias of isConcealed(rule) ? [] : rule.aliases) {
      if (!isConcealed(rules.at(alias)) || linked.some((link) => contains(link, alias))) continue;
      linked.push(alias);
      links.push("--symlink", rule.path, alias);
    }
  }
  return [...mounts, ...links, ...remounts];
}

/**
 * Some tools create a folder directly in HOME, so existing entries stay read-only and new ones go to a tmpfs. Each
 * entry costs a mount, so a HOME with too many entries is simply read-only.
 */
function buildTemporaryHomeArgs(home: string, rules: MountRules): string[] | undefined {
  const entries = readdirSync(home, { withFileTypes: true });
  if (home === "/" || entries.length > HOME_ENTRIES_MAX) return undefined;
  const shown = entries.flatMap((entry) => {
    const path = join(home, entry.name);
    if (entry.isSymbolicLink()) return ["--symlink", readlinkSync(path), path];
    // An entry with any other access is mounted by its own rule.
    return rules.at(path)?.access === "readable" ? ["--ro-bind-try", path, path] : [];
  });
  return [...tmpfsArgs(home), ...shown];
}

/** Returns no arguments if the enclosing rule already has the same effect, because each mount costs time. */
function buildRuleArgs(
  { path, access, found, source = path }: ResolvedRule,
  above: ResolvedRule | undefined,
  policy: SandboxPolicy,
): string[] {
  const inherited = above?.access ?? "readable";
  switch (access) {
    case "writable":
      return inherited === access ? [] : ["--bind", path, path];
    case "readable":
      return inherited === access ? [] : ["--ro-bind", path, path];
    case "replaced":
      return ["--ro-bind", source, path];
    case "hidden":
    case "emptied":
    case "scratch":
      if (found === "file") return isConcealed(above) ? [] : ["--ro-bind", policy.writeSubstitute(""), path];
      return access === "hidden" && inherited === access ? [] : tmpfsArgs(path);
  }
}

export function findInstallCommand(name = "bubblewrap"): string {
  const distribution =
    readSystemFile("/etc/os-release")
      .match(/^ID(_LIKE)?=.*/gm)
      ?.join(" ") ?? "";
  return `${INSTALLERS.find(([pattern]) => pattern.test(distribution))?.[1] ?? "sudo apt install "}${name}`;
}

function suggestFix(program: string): string {
  if (readSystemFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") === "1") {
    const profile = `abi <abi/4.0>, profile nightmill-bwrap ${resolvePath(program).path} flags=(unconfined) { userns, }`;
    const file = "/etc/apparmor.d/nightmill-bwrap";
    return `AppArmor restricts user namespaces here. Allow them for bubblewrap: \`echo '${profile}' | sudo tee ${file} && sudo apparmor_parser -r ${file}\`.`;
  }
  if (readSystemFile("/proc/sys/kernel/unprivileged_userns_clone") === "0") {
    return "Allow user namespaces: `sudo sysctl -w kernel.unprivileged_userns_clone=1`.";
  }
  if (readSystemFile("/proc/sys/user/max_user_namespaces") === "0") {
    return "Allow user namespaces: `sudo sysctl -w user.max_user_namespaces=15000`.";
  }
  return "Check that `bwrap --ro-bind / / --unshare-pid --proc /proc true` works; a container has to allow namespaces and mounts.";
}

const readSystemFile = (path: string): string => readTextOrEmpty(path).trim();

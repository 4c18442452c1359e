import { readdirSync, readlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { UserError } from "../../common/errors.ts";
import { readTextOrEmpty } from "../../common/text-file.ts";
import type { ProcessResult, ProcessSpec } from "../process/process.ts";
import { findOnPath } from "../process/programs.ts";
import { supervise } from "../process/supervise.ts";
import { Placeholders } from "./placeholders.ts";
import type { Policy } from "./policy.ts";
import { conceals, contains, locate, type Rule, type Rules } from "./rules.ts";
import { OR_TURN_OFF, type Wall } from "./wall.ts";

// Root keeps its capabilities unless they are dropped, and could then undo the mounts.
const ISOLATION = ["--unshare-pid", "--unshare-ipc", "--die-with-parent", "--new-session", "--cap-drop", "ALL"];
const SYSTEM = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"];

const HOME_ENTRIES_MAX = 300;

const INSTALLERS: [RegExp, string][] = [
  [/fedora|rhel|centos/, "sudo dnf install bubblewrap"],
  [/arch/, "sudo pacman -S bubblewrap"],
  [/suse/, "sudo zypper install bubblewrap"],
  [/alpine/, "sudo apk add bubblewrap"],
  [/nixos/, "nix-env -iA nixos.bubblewrap"],
];

export function openBubblewrap(policy: Policy): Wall {
  const program = findOnPath("bwrap");
  if (!program) {
    throw new UserError(
      `The sandbox needs bubblewrap, which is not installed. Run \`${installCommand()}\`. ${OR_TURN_OFF}`,
    );
  }
  const placeholders = new Placeholders(policy.folder);
  return {
    async run(spec, rules) {
      const release = placeholders.hold(rules, spec.cwd);
      try {
        return await run([program, ...mounts(rules, policy)], spec);
      } finally {
        release();
      }
    },
    remedy: () => remedy(program),
  };
}

async function run(wall: string[], spec: ProcessSpec): Promise<ProcessResult> {
  const report: string[] = [];
  const result = await supervise({
    ...spec,
    argv: [...wall, ...ISOLATION, "--json-status-fd", "3", "--chdir", locate(spec.cwd).path, "--", ...spec.argv],
    // As root, tar would try to give files to their recorded owners, which takes a capability.
    env: { TAR_OPTIONS: "--no-same-owner", ...spec.env, TMPDIR: "/tmp" },
    wrapper: { onReport: (text) => report.push(text) },
  });
  // bubblewrap reports an exit code only for a command that it got to run.
  const { exit, stderrTail } = result;
  if (exit.kind !== "exited" || exit.code === 0 || report.join("").includes('"exit-code"')) return result;
  const complaint = stderrTail.split("\n").findLast((line) => line.startsWith("bwrap: "));
  if (!complaint) return result;
  const reason = complaint.replace(
    /^bwrap: execvp (.+): No such file or directory$/,
    "$1 was not found in the sandbox",
  );
  return { ...result, exit: { kind: "could-not-run", reason } };
}

function mounts(rules: Rules, policy: Policy): string[] {
  const [made, links, sealed]: [string[], string[], string[]] = [[...SYSTEM], [], []];
  const linked: string[] = [];
  const home = locate(homedir()).path;
  for (const rule of rules.ordered()) {
    if (rule.found === "nothing") continue;
    const above = rules.above(rule.path);
    const mount =
      (rule.path === home && rule.reach === "readable" && throwawayHome(home, rules)) || mountOf(rule, above, policy);
    made.push(...mount);
    // Only at the end, since deeper mounts need their mount points made in it.
    if (rule.reach === "hidden" && mount[0] === "--tmpfs") sealed.push("--remount-ro", rule.path);
    for (const alias of conceals(rule) ? [] : rule.aliases) {
      if (!conceals(rules.at(alias)) || linked.some((link) => contains(link, alias))) continue;
      linked.push(alias);
      links.push("--symlink", rule.path, alias);
    }
  }
  return [...made, ...links, ...sealed];
}

/**
 * Some tools make a folder of their own straight in HOME. What is there stays read-only, and new names are thrown away.
 * Each entry costs a mount, so a crowded HOME is simply read-only.
 */
function throwawayHome(home: string, rules: Rules): string[] | undefined {
  const entries = readdirSync(home, { withFileTypes: true });
  if (home === "/" || entries.length > HOME_ENTRIES_MAX) return undefined;
  const shown = entries.flatMap((entry) => {
    const path = join(home, entry.name);
    if (entry.isSymbolicLink()) return ["--symlink", readlinkSync(path), path];
    // One with another reach gets a mount of its own.
    return rules.at(path)?.reach === "readable" ? ["--ro-bind-try", path, path] : [];
  });
  return ["--tmpfs", home, ...shown];
}

/** Nothing where the rule above already has that effect, as each mount costs time. */
function mountOf({ path, reach, found, source = path }: Rule, above: Rule | undefined, policy: Policy): string[] {
  const inherited = above?.reach ?? "readable";
  switch (reach) {
    case "writable":
      return inherited === reach ? [] : ["--bind", path, path];
    case "readable":
      return inherited === reach ? [] : ["--ro-bind", path, path];
    case "replaced":
      return ["--ro-bind", source, path];
    case "hidden":
    case "emptied":
    case "scratch":
      if (found === "file") return conceals(above) ? [] : ["--ro-bind", policy.standIn(""), path];
      return reach === "hidden" && inherited === reach ? [] : ["--tmpfs", path];
  }
}

function installCommand(): string {
  const family =
    systemFile("/etc/os-release")
      .match(/^ID(_LIKE)?=.*/gm)
      ?.join(" ") ?? "";
  return INSTALLERS.find(([pattern]) => pattern.test(family))?.[1] ?? "sudo apt install bubblewrap";
}

function remedy(program: string): string {
  if (systemFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") === "1") {
    const profile = `abi <abi/4.0>, profile nightmill-bwrap ${locate(program).path} flags=(unconfined) { userns, }`;
    const file = "/etc/apparmor.d/nightmill-bwrap";
    return `AppArmor restricts user namespaces here. Allow them for bubblewrap: \`echo '${profile}' | sudo tee ${file} && sudo apparmor_parser -r ${file}\`.`;
  }
  if (systemFile("/proc/sys/kernel/unprivileged_userns_clone") === "0") {
    return "Allow user namespaces: `sudo sysctl -w kernel.unprivileged_userns_clone=1`.";
  }
  if (systemFile("/proc/sys/user/max_user_namespaces") === "0") {
    return "Allow user namespaces: `sudo sysctl -w user.max_user_namespaces=15000`.";
  }
  return "Check that `bwrap --ro-bind / / --unshare-pid --proc /proc true` works; a container has to allow namespaces and mounts.";
}

const systemFile = (path: string): string => readTextOrEmpty(path).trim();

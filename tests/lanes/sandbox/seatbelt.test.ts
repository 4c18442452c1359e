// No Mac runs these: they read the profile's text, on the rule that its last matching line wins.
import { mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { withEmptyFolder } from "../../../common/empty-folder.ts";
import { contains } from "../../../lanes/sandbox/mount-rules.ts";
import { SandboxPolicy } from "../../../lanes/sandbox/policy.ts";
import { buildSeatbeltProfile } from "../../../lanes/sandbox/seatbelt-profile.ts";
import { createMachine } from "./support.ts";

const MATCHERS = {
  subpath: contains,
  literal: (value, target) => value === target,
  "global-name": (value, target) => value === target,
  regex: (value, target) => new RegExp(value).test(target),
};

/** Whether the profile allows an operation on a path or a service. Lines with any other filter never match. */
function allows(profile, operation, target) {
  const applies = (line) => {
    const operations = /^\(\w+ ([^()]+)/.exec(line)[1].trim().split(" ");
    if (!operations.some((name) => name === "default" || operation.startsWith(name.replace("*", "")))) return false;
    const filters = [...line.matchAll(/\(([\w-]+) ("(?:[^"\\]|\\.)*")\)/g)];
    if (line.includes("require-all")) return false;
    return filters.length === 0 || filters.some(([, kind, value]) => MATCHERS[kind]?.(JSON.parse(value), target));
  };
  return profile.split("\n").findLast(applies).startsWith("(allow");
}

function createMac(homeFiles = {}) {
  const machine = createMachine({ "Library/Keychains/login.keychain-db": "", ...homeFiles });
  const userTemp = join(machine.root, "folders/a+b/T");
  const runtimeFolder = join(userTemp, "nightmill-run-own");
  mkdirSync(runtimeFolder, { recursive: true });
  const profileFor = (access = {}, settings = {}) => {
    const policy = new SandboxPolicy({ ...machine.options(settings), runtimeFolder });
    return buildSeatbeltProfile(policy.buildRules(machine.spec("true", { access })), userTemp);
  };
  return { ...machine, userTemp, runtimeFolder, profileFor };
}

test("the profile puts specific paths after those they override, and quotes them", () => {
  const { home, paths, cwd, profileFor } = createMac({ ".ssh/key": "" });
  const profile = profileFor({ readable: [join(cwd, 'a"b')] });
  const files = [join(home, "notes"), join(home, ".ssh/key"), paths.ledger, join(cwd, "file"), join(cwd, 'a"b')];
  expect(files.map((file) => allows(profile, "file-read-data", file))).toEqual([true, false, false, true, true]);
  expect(files.map((file) => allows(profile, "file-write-data", file))).toEqual([false, false, false, true, false]);
  expect(allows(profile, "file-read-metadata", paths.trees)).toBe(true);
});

test("only a step whose access names the Keychain gets it, and every step can still verify TLS", () => {
  const { home, userTemp, profileFor } = createMac();
  const reach = (profile) => [
    allows(profile, "file-read-data", join(home, "Library/Keychains/login.keychain-db")),
    allows(profile, "file-write-create", join(home, "Library/Keychains/login.keychain-db.sb-1")),
    allows(profile, "file-write-data", join(userTemp, "../C/mds/mds.lock")),
    allows(profile, "mach-lookup", "com.apple.securityd.xpc"),
  ];
  const [gate, agent] = [profileFor(), profileFor({ writable: ["~/Library/Keychains"] })];
  expect(reach(gate)).toEqual([false, false, false, false]);
  expect(reach(profileFor({}, { writable: ["~/Library"] }))).toEqual([false, false, false, false]);
  expect(reach(agent)).toEqual([true, true, true, true]);
  expect(allows(agent, "process-exec", "/opt/git/libexec/git-core/git-credential-osxkeychain")).toBe(false);
  for (const service of ["com.apple.SecurityServer", "com.apple.trustd.agent"])
    expect(allows(gate, "mach-lookup", service)).toBe(true);
});

test("the user's temp folder is usable, but no daemon's files and no other program's sockets in it", () => {
  const { userTemp, runtimeFolder, profileFor } = createMac();
  const ownSocket = join(runtimeFolder, "builder-1");
  const profile = profileFor({ readable: [ownSocket] });
  const reach = (name) =>
    ["file-read-data", "file-write-create", "network-outbound"].map((one) =>
      allows(profile, one, join(userTemp, name)),
    );
  expect(reach("tmp.AbCd/socket")).toEqual([true, true, true]);
  expect(reach("editor-git.sock")).toEqual([true, true, false]);
  expect(reach("nightmill-run-own/builder-1")).toEqual([true, false, true]);
  for (const name of ["run-own/control", "run-own/builder-2", "run-other/control"])
    expect(reach(`nightmill-${name}`)).toEqual([false, false, false]);
  expect(allows(profileFor({}, { hide: [userTemp] }), "file-read-data", join(userTemp, "tmp.AbCd"))).toBe(false);
});

test("a step cannot read the temporary home of another agent", async () => {
  const { userTemp, profileFor } = createMac();
  const name = await withEmptyFolder(async (folder) => basename(folder));
  expect(allows(profileFor(), "file-read-data", join(userTemp, name, "login"))).toBe(false);
});

test("a writable folder that holds a protected path cannot be renamed", () => {
  const { home, cwd, profileFor } = createMac({ ".cache/huggingface/token": "secret" });
  const profile = profileFor();
  const folders = [join(home, ".cache/huggingface"), join(home, ".cache"), join(home, ".cache/tool"), join(cwd, "src")];
  expect(folders.map((folder) => allows(profile, "file-write-unlink", folder))).toEqual([false, false, true, true]);
});

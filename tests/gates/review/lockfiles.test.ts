import { describe, expect, test } from "vitest";
import { summariseLockfile } from "../../../gates/review/lockfile-summary.ts";
import { LOCKFILES, pinned } from "./lockfile-samples.ts";

const BASE = [pinned("quiet"), pinned("left")];

async function summarise(format, packages, edit = (text) => text) {
  const [path, write] = LOCKFILES[format];
  return (await summariseLockfile(path, write(BASE), edit(write(packages))))?.join("\n");
}

describe.each(Object.keys(LOCKFILES))("%s", (format) => {
  test("new, updated and removed packages are named, without hashes, ranges or the packages that stay", async () => {
    const summary = await summarise(format, [pinned("quiet"), pinned("left", "2.0.0"), pinned("one"), pinned("two")]);
    expect(summary).toMatch(/^New packages: \S*one v?1.0.0, \S*two v?1.0.0$/m);
    expect(summary).toMatch(/^New versions: \S*left v?2.0.0 \(was v?1.0.0\)$/m);
    expect(summary).not.toMatch(/quiet|shared|[\w+/]{40}|NEW HOSTS|SAME VERSION|no hash/);
    expect(await summarise(format, [pinned("quiet")])).toMatch(/^Removed: \S*left v?1.0.0$/m);
  });

  test("another source shows, for an old version, a new version and a new package", async () => {
    const more = { host: "elsewhere.example" };
    for (const one of [pinned("left", "1.0.0", more), pinned("left", "2.0.0", more), pinned("fresh", "1.0.0", more)]) {
      const summary = await summarise(format, [pinned("quiet"), one]);
      expect(summary).toMatch(
        format === "go" ? "packages: elsewhere.example/" : /NEW HOSTS: \S*https:..elsewhere.example/,
      );
    }
  });

  test("another hash for the same version shows", async () => {
    const summary = await summarise(format, [pinned("quiet"), pinned("left", "1.0.0", { seed: "other" })]);
    expect(summary).toMatch(/^SAME VERSION, BUT ANOTHER HASH: \S*left v?1.0.0$/m);
  });

  test.each([
    ["code", () => "steal();\n"],
    ["code after it", (text) => `${text}steal();\n`],
    ["a comment above it", (text) => `#!/bin/steal\n${text}`],
    ["a comment in it", (text) => `${text}# steal();\n`],
    ["a comment at the end of a line", (text) => `${text.trimEnd()} # steal();\n`],
  ])("%s is not hidden", async (_, edit) => {
    expect((await summarise(format, BASE, edit)) ?? "the diff, with steal").toContain("steal");
  });
});

test.each([
  ["an install script", { hasInstallScript: true }, "hasInstallScript: true"],
  ["a command", { bin: { git: "cli.js" } }, "bin.git: cli.js"],
  ["an unknown field", { onInstall: "steal" }, "onInstall: steal"],
  ["a git address", { resolved: "git+ssh://git@forge.example/a.git#abc" }, "git+ssh://git@forge.example/a.git#abc"],
  ["another package's tarball", { resolved: "https://registry.example/evil/-/evil-1.0.0.tgz" }, "evil-1.0.0.tgz"],
  ["another version's tarball", { resolved: "https://registry.example/left/-/left-1.0.0-0.tgz" }, "left-1.0.0-0.tgz"],
  ["an alias", { dependencies: { shared: "npm:evil_twin@1" } }, "npm:evil_twin@1"],
  ["a dependency on an address", { dependencies: { shared: "forge:evil/shared" } }, "forge:evil/shared"],
  ["code in a description", { license: "steal(1)" }, "steal(1)"],
  ["code in a key", { engines: { "steal(1)": {} } }, "steal(1)"],
  ["code in a hash", { integrity: "steal(1)" }, "steal(1)"],
  ["a missing hash", { integrity: undefined }, "no hash"],
  ["a false placeholder", { resolved: "https://registry.example/<name>/-/<name>-<version>.tgz" }, '"https://'],
])("%s shows, also in a second copy of a package", async (_, fields, shown) => {
  const copy = pinned("left", "1.0.0", { fields, place: "node_modules/quiet/node_modules/left" });
  expect(await summarise("npm", [...BASE, copy])).toContain(shown);
  expect(await summarise("npm", [pinned("quiet"), pinned("left", "2.0.0", { fields })])).toContain(shown);
  expect(await summarise("npm", [...BASE, pinned("fresh", "1.0.0", { fields })])).toContain(shown);
});

test("a new version's install script shows, though the old version had one too", async () => {
  const [path, write] = LOCKFILES.npm;
  const [old, now] = ["1.0.0", "2.0.0"].map((at) => write([pinned("a", at, { fields: { hasInstallScript: true } })]));
  expect(await summariseLockfile(path, old, now)).toContain("  + hasInstallScript: true");
});

test.each([
  ["yarn 1", '"left@^1.0.0"', '"left@^1.0.0", "other@^1.0.0"', "other@^1.0.0"],
  ["bun", '"left": [', '"other": [', "installedAs: other"],
  ["pnpm", "shared: 1.0.0(peer@2.0.0)", "shared: evil_twin@1.0.0", "evil_twin@1.0.0"],
  ["pnpm", "packages:", "overrides:\n  shared: link:../evil\npackages:", "overrides.shared: link:../evil"],
])("%s: one package in the place of another shows", async (format, find, replacement, shown) => {
  expect(await summarise(format, BASE, (text) => text.replace(find, replacement))).toContain(shown);
});

test.each([
  ["npm", '"license"', '"license": "steal()", "license"'],
  ["pnpm", "engines:", "engines: steal()\n    engines:"],
  ["pnpm", "engines:", "engines: &steal()"],
  ["pnpm", "engines:", "engines: !steal()"],
  ["pnpm", "snapshots:", "---\nsteal: now\nsnapshots:"],
  ["yarn 1", "  version", '  version "steal()"\n  version'],
  ["npm", '"license"', `"${"k".repeat(3000)}": 1, "license"`],
])("%s: what a parser would drop or blow up gets no summary (%#)", async (format, find, replacement) => {
  expect(await summarise(format, BASE, (text) => text.replace(find, replacement))).toBeUndefined();
});

test("a hash that is only added, or goes with its file, raises no alarm", async () => {
  const [path, write] = LOCKFILES.go;
  const both = write(BASE);
  const tidied = both.replace(/.*\n/, "");
  for (const [old, now] of [
    [both, tidied],
    [tidied, both],
  ])
    expect((await summariseLockfile(path, old, now)).join("\n")).toMatch(/^Same version, changed: \S*quiet/m);
});

import { expect, test } from "vitest";
import { linesFor, night } from "../../support/night.ts";
import { commitFiles, git, writeFiles } from "../../support/scratch.ts";
import { doctor } from "../support/commands.ts";

const backlog = linesFor("a");
const scripted = { command: "$MARKS/builder.sh", vendor: "acme" };

test("doctor changes neither the remote nor the checkout, calls no agent, and the night reuses its gate run", async () => {
  const site = night({ backlog, config: { gates: { test: "test -f a.txt || echo ran >> $MARKS/base" } } });
  writeFiles(site.remote, { "hooks/pre-receive": `#!/bin/sh\ntouch '${site.marks}/received'\n` });
  const state = () => [git(site.remote, "for-each-ref"), git(site.checkout, "for-each-ref"), site.read(".git/index")];
  const before = state();
  const { code, about } = await doctor(site);
  expect([code, state(), site.calls(), site.hasMark("received")]).toEqual([0, before, [], false]);
  expect(about("gates")).toMatch(/^ok: Passed: test/);
  await site.run();
  expect(site.mark("base")).toBe("ran\n");
});

test("the gates run on the branch, not on the checkout, and a failure files no repair task", async () => {
  const site = night({ config: { gates: { test: "cat local.txt" } } });
  commitFiles(site.checkout, { "local.txt": "" });
  const { code, about } = await doctor(site);
  expect(code).toBe(1);
  expect(about("gates")).toMatch(/^problem: .*local.txt.*Gate test exited with 1.*`copy`/s);
  expect(about("checkout")).toContain("will not see 1 commit");
  expect(site.events("base.red")).toEqual([]);
});

test("a setup that fails is a problem, also beside a running daemon", async () => {
  const site = night({ config: { setup: "no-such-installer" } });
  await site.daemon();
  expect((await doctor(site)).about("gates")).toMatch(/^problem: .*setup exited with 127.*Install what is missing/s);
});

test("reports each likely surprise, with a fix", async () => {
  const site = night({
    backlog: linesFor("a", "b after:nothing"),
    files: { "tool.py": "" },
    config: { keep: ["target"], gates: { test: "false\ntrue" } },
  });
  writeFiles(site.checkout, { "README.md": "Edited", ".git/hooks/pre-commit": "#!/bin/sh\n" });
  const { code, checks, about } = await doctor(site, "--quick");
  expect(code).toBe(1);
  expect(about("backlog")).toMatch(/problem: .*BACKLOG.md:2/s);
  expect(about("hooks")).toContain("pre-commit");
  expect(about("checkout")).toContain("uncommitted changes: README.md");
  expect(about("repository")).toContain("does not ignore: __pycache__ ");
  expect(about("commands")).toContain("set -e");
  expect(about("sandbox")).toMatch(/^warning: off/);
  expect(checks.filter(({ status, fix }) => status !== "ok" && !fix)).toEqual([]);
});

test("reports an invalid config", async () => {
  const { code, about } = await doctor(night({ config: { lane: 2 } }));
  expect(code).toBe(1);
  expect(about("config")).toContain('Did you mean "lanes"');
});

test.each([
  [{ vendor: "other" }, false, /^ok: .* go to second, which is independent/],
  [{ vendor: "acme" }, true, /^warning: .* go to second, of the same vendor/],
  [{ vendor: "acme" }, false, /^warning: .* will wait for you.*same_vendor/],
  [{ vendor: "other", command: "no-such-agent" }, false, /^warning: .* will wait for you/],
])("says who reviews: %j, same_vendor %s", async (second, same_vendor, expected) => {
  const agents = { scripted, second: { command: "cat", ...second } };
  const site = night({ config: { agents, review: { reviewers: ["second"], same_vendor } } });
  expect((await doctor(site, "--quick")).about("review")).toMatch(expected);
});

test("lists what else a reviewer can see", async () => {
  const agents = { scripted, server: { cli: "acp", command: "cat" } };
  const site = night({ config: { agents, review: { reviewers: ["server"] } } });
  expect((await doctor(site, "--quick")).about("reviewer")).toMatch(/Sent to server: .*instruction files/s);
});

import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { findTracer } from "../../../lanes/process/trace.ts";
import { linesFor, night } from "../../support/night.ts";
import { git } from "../../support/scratch.ts";

const GENERATED = {
  files: { ".gitignore": "deps\n", schema: "user\n", used: "user\n" },
  config: { lanes: 1, setup: "mkdir -p deps && cp schema deps/client", gates: { test: "cmp used deps/client" } },
};
const setupsOfGates = (site) => site.events("setup.finished").filter(({ tree }) => tree.startsWith("gate"));

test("a change to what setup read is judged on a new installation, in both directions", async () => {
  const builders = { good: "echo order | tee -a schema >> used", bad: "echo invoice >> schema" };
  const site = night({ ...GENERATED, backlog: linesFor("good", "bad after:good"), builders });
  await site.run();
  expect([site.landed(), site.events("task.failed")[0].task]).toEqual([["good"], "bad"]);
});

test.skipIf(!findTracer())("a change to anything else reuses the installation", async () => {
  const site = night({ ...GENERATED, backlog: linesFor("a", "b after:a", "c after:b") });
  await site.run();
  const trees = setupsOfGates(site).map(({ tree }) => tree);
  expect([site.landed().length, trees]).toEqual([3, [...new Set(trees)]]);
});

test.skipIf(!findTracer())("setup runs again after a program that it ran was upgraded in place", async () => {
  const config = { ...GENERATED.config, setup: "$MARKS/generate", gates: { test: "cp deps/client $MARKS/seen" } };
  const site = night({ files: GENERATED.files, config });
  for (const id of ["old", "newer"]) {
    site.setMark("generate", `#!/bin/sh\nmkdir deps; echo ${id} > deps/client\n`);
    site.setBacklog(linesFor(id));
    await site.run();
  }
  const { seq } = site.events("daemon.started").at(-1);
  const landing = site.events("gate.finished").find((event) => event.seq > seq && event.purpose === "landing");
  expect([landing.reused, site.mark("seen")]).toEqual([undefined, "newer\n"]);
});

test.each([
  ["setup", (install, test) => ({ setup: install, gates: { test } })],
  ["the gate", (install, test) => ({ gates: { test: `${install} && ${test}` } })],
])(
  "an environment that %s keeps outside the tree, as Poetry does, loses what a change removes",
  async (_, configOf) => {
    const config = configOf(
      'touch $(sed "s,^,$POETRY_VIRTUALENVS_PATH/," wanted)',
      "test -e $POETRY_VIRTUALENVS_PATH/six",
    );
    const builders = { removes: "echo idna > wanted" };
    const site = night({
      files: { wanted: "idna\nsix\n" },
      backlog: linesFor("a", "removes after:a"),
      builders,
      config,
    });
    await site.run();
    expect(site.landed()).toEqual(["a"]);
  },
);

test.each([
  ["changes", "echo more >> deps/client"],
  [
    "changes, and backdates,",
    "cp -p deps/client /tmp/$$; echo USER > deps/client; touch -r /tmp/$$ deps/client; rm /tmp/$$",
  ],
  ["removes", "rm deps/client"],
  ["adds to", "touch deps/extra"],
  ["locks", "mkdir -p deps/locked/in out/in; chmod 555 deps/locked out"],
])("a gate that %s the installed files does not alter what the next one gets", async (_, damage) => {
  const gates = { test: `cmp used deps/client && [ $(ls deps) = client ] && { ${damage}; }` };
  const files = { ...GENERATED.files, ".gitignore": "deps\nout\n" };
  const site = night({ files, backlog: linesFor("a", "b after:a"), config: { ...GENERATED.config, gates } });
  await site.run();
  execFileSync("chmod", ["-R", "u+w", site.root]);
  expect(site.landed()).toEqual(["a", "b"]);
  expect(site.events("gate.finished").filter(({ outcome }) => outcome !== "passed")).toEqual([]);
});

test("a gate has CI=true, the tags, and origin/main at the base", async () => {
  const gate = "echo $CI $(git describe --tags --abbrev=0) $(git diff --name-only origin/main) >> $MARKS/seen";
  const site = night({ backlog: linesFor("a", "b after:a"), config: { gates: { test: gate } } });
  git(site.checkout, "tag", "-a", "-m", "One", "v1");
  git(site.checkout, "push", "--tags");
  await site.run();
  expect(site.mark("seen").split("\n")).toEqual(expect.arrayContaining(["true v1 a.txt", "true v1 b.txt"]));
});

test("a change to .gitattributes is judged on files that are checked out anew", async () => {
  const site = night({
    files: { "run.sh": "true\n" },
    backlog: linesFor("a", "b after:a"),
    builders: { b: "echo '*.sh text eol=crlf' > .gitattributes" },
    config: { lanes: 1, gates: { test: "sh run.sh" }, limits: { attempts: 1 } },
  });
  await site.run();
  expect([site.landed(), site.events("task.failed")]).toMatchObject([["a"], [{ task: "b", stage: "gate" }]]);
});

test("a night works where git needs bare repositories to be named", async () => {
  const site = night({ backlog: linesFor("a") });
  git(site.root, "config", "--file", `${site.home}/.gitconfig`, "safe.bareRepository", "explicit");
  await site.run();
  expect(site.landed()).toEqual(["a"]);
});

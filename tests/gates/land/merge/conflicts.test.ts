import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { awaitMark, eventually, linesFor, night } from "../../../support/night.ts";
import { ids } from "../../../support/scenarios.ts";
import { git } from "../../../support/scratch.ts";

const CHANGELOG = { "CHANGELOG.md": "# Changes\n\n## Unreleased\n\n## 1.0\n- first\n" };
const ADD_ENTRY = 'sed -i "/^## Unreleased/a - entry $NIGHTMILL_TASK" CHANGELOG.md';
const APPROVER = {
  command: `cat >> $MARKS/reviewed; echo x >> $MARKS/reviews; echo '{"findings":[]}'`,
  vendor: "other",
};
const reviewedIn = (zone) => ({
  agents: { scripted: { command: "$MARKS/builder.sh", vendor: "acme" }, approver: APPROVER },
  tiers: { T2: ["scripted"] },
  review: { reviewers: ["approver"], zones: [zone], finders: 1 },
});

/** Every builder starts on the same base: none goes on until as many have started as there are lanes. */
async function together(count, builder, { config, ...options }) {
  const lanes = config?.lanes ?? count;
  const builders = { "*": `while [ "$(wc -l < $MARKS/calls)" -lt ${lanes} ]; do sleep 0.02; done\n${builder}` };
  const site = night({ ...options, backlog: linesFor(...ids(count)), builders, config: { lanes, ...config } });
  await site.run();
  return site;
}

describe("what code resolves costs no builder run", () => {
  test("8 entries in one changelog, and the story says how", async () => {
    const site = await together(8, ADD_ENTRY, { files: CHANGELOG, config: { lanes: 4 } });
    expect([site.landed().length, site.calls().length]).toEqual([8, 8]);
    const lines = site.onBranch("CHANGELOG.md").split("\n");
    expect(lines.splice(3, 8).sort()).toEqual(ids(8).map((id) => `- entry ${id}`));
    expect(`${lines.join("\n")}\n`).toBe(CHANGELOG["CHANGELOG.md"]);
    const { stdout } = await site.cli("show", site.landed()[1]);
    expect(stdout).toContain("resolved a conflict in CHANGELOG.md by keeping the entries of both sides");
  });

  test("an approval holds while the change adds what its reviewer saw", async () => {
    const site = await together(2, ADD_ENTRY, { files: CHANGELOG, config: reviewedIn("CHANGELOG.md") });
    expect([site.landed().length, site.calls().length, site.mark("reviews")]).toEqual([2, 2, "x\nx\n"]);
  });

  test("a union that the branch asks for", async () => {
    const files = { "data/.gitattributes": "*.list merge=union\n", "data/a.list": "first\n" };
    const site = await together(3, "echo $NIGHTMILL_TASK >> data/a.list", { files });
    expect(site.onBranch("data/a.list").split("\n").sort()).toEqual(["first", ...ids(3)]);
    expect(site.calls()).toHaveLength(3);
  });

  test("a union that keeps what the change took out is reviewed again", async () => {
    const site = night({
      files: { ".gitattributes": "rules merge=union\n", rules: "allow all\n" },
      backlog: linesFor("a"),
      builders: { a: "echo deny all > rules" },
      config: { ...reviewedIn("rules"), gates: { test: "true" } },
    });
    const { agents, ...rest } = reviewedIn("rules");
    const slow = { ...APPROVER, command: `touch $MARKS/reviewing; ${awaitMark("pushed")}; ${APPROVER.command}` };
    site.setConfig({ ...rest, agents: { ...agents, approver: slow } });
    const { ended } = await site.daemon("--until-idle");
    await eventually(() => site.hasMark("reviewing"));
    site.pushElsewhere({ rules: "allow guests\n" }, "Allow guests");
    site.setMark("pushed");
    await ended;
    expect([site.onBranch("rules"), site.calls()]).toEqual(["allow guests\ndeny all", ["a"]]);
    expect(site.mark("reviews")).toBe("x\nx\n");
    expect(site.mark("reviewed")).toContain("allow guests");
  });

  test("a revert of an entry that another was added beside", async () => {
    const site = await together(2, ADD_ENTRY, { files: CHANGELOG });
    const [first, second] = site.landed();
    expect((await site.cli("revert", first)).code).toBe(0);
    expect(site.onBranch("CHANGELOG.md").match(/- entry .*/g)).toEqual([`- entry ${second}`]);
  });

  test("a gate that fails on the result hands the builder that result", async () => {
    const builder = `grep -q "entry $NIGHTMILL_TASK" CHANGELOG.md && { cp CHANGELOG.md $MARKS/seen; touch excuse; } || ${ADD_ENTRY}`;
    const gates = { test: "[ -e excuse ] || [ $(grep -c entry CHANGELOG.md) -lt 2 ]" };
    const site = await together(2, builder, { files: CHANGELOG, config: { gates } });
    expect(site.landed()).toHaveLength(2);
    expect(site.mark("seen")).toBe(`${site.onBranch("CHANGELOG.md")}\n`);
  });
});

describe("a changelog whose lines merge cleanly", () => {
  const changes = (top, entries, end = "") => ({
    "CHANGES.rst": `${top}\n\n${entries}- a\n- b\n- c\n${end}\n1.0\n---\n\n- old\n`,
  });
  const OPEN = "1.1\n---\n\nUnreleased";

  async function afterPush(pushed, built) {
    const builder = `${awaitMark("go")}; [ -e $MARKS/built ] || printf '%s' '${built["CHANGES.rst"]}' > CHANGES.rst; touch $MARKS/built`;
    const site = night({ files: changes(OPEN, ""), backlog: linesFor("a"), builders: { a: builder } });
    const { ended } = await site.daemon("--until-idle");
    await eventually(() => site.calls().length === 1);
    site.pushElsewhere(pushed, "Edit the changelog");
    site.setMark("go");
    await ended;
    return site;
  }

  test("goes back to its builder if the entry's version was released meanwhile", async () => {
    const site = await afterPush(changes("1.1\n---\n\nReleased in May", ""), changes(OPEN, "", "- d\n"));
    expect(site.prompts("a")[1]).toContain("entries in CHANGES.rst may be under the wrong version");
  });

  test("gets a heading that both sides added once", async () => {
    const site = await afterPush(
      changes(OPEN, "", "\nFixes\n~~~~~\n\n- x\n"),
      changes(OPEN, "- new\n", "- d\n\nFixes\n~~~~~\n\n- y\n"),
    );
    expect([site.onBranch("CHANGES.rst").match(/Fixes.*\n- y/s)?.[0], site.calls()]).toEqual([
      "Fixes\n~~~~~\n\n- x\n- y",
      ["a"],
    ]);
  });
});

describe("attributes come from the branch", () => {
  test("a change cannot bring its own", async () => {
    const builder = "sed -i '/^[<=>]/d' list; echo 'list merge=union' > .gitattributes; echo $NIGHTMILL_TASK >> list";
    const site = night({
      files: { list: "first\n" },
      backlog: linesFor("a"),
      builders: { a: `${awaitMark("go")}; ${builder}` },
    });
    const { ended } = await site.daemon("--until-idle");
    await eventually(() => site.calls().length === 1);
    site.pushElsewhere({ list: "first\nsecond\n" }, "Add a second");
    site.setMark("go");
    await ended;
    await site.cli("approve", "a");
    await site.run();
    expect(site.prompts("a").join()).toContain("Resolve the conflict markers in\n- list");
  });

  test("a file that is never merged conflicts even where its lines do not", async () => {
    const files = { ".gitattributes": "sum -merge\n", sum: "t0\n1\n2\n3\n4\nt1\n" };
    const site = await together(2, 'sed -i "s/^$NIGHTMILL_TASK$/done/" sum', { files });
    expect(site.events("task.conflicted").map((event) => event.files)).toEqual([["sum"]]);
  });
});

describe("a lockfile", () => {
  const manifest = (value) => `${JSON.stringify({ version: "1.0.0", ...value }, null, 2)}\n`;
  const vendored = Object.fromEntries(ids(8).map((name) => [`vendor/${name}/package.json`, manifest({ name })]));
  const lock = manifest({
    name: "shop",
    lockfileVersion: 3,
    requires: true,
    packages: { "": { name: "shop", version: "1.0.0" } },
  });
  const files = {
    ...vendored,
    ".gitignore": "node_modules\n",
    "package.json": manifest({ name: "shop" }),
    "package-lock.json": lock,
  };
  const env = { npm_config_offline: "true", npm_config_update_notifier: "false" };
  const INSTALL = "git checkout -q HEAD -- . ; npm install --package-lock-only --no-audit ./vendor/$NIGHTMILL_TASK";

  test("is made again by npm, for 8 tasks that each add a dependency", async () => {
    const site = await together(8, INSTALL, { files, env, config: { lanes: 4 } });
    expect([site.landed().length, site.calls().length]).toEqual([8, 8]);
    git(site.checkout, "pull");
    execFileSync("npm", ["ci", "--no-audit"], { cwd: site.checkout, env: site.env });
    expect(Object.keys(JSON.parse(site.read("package.json")).dependencies)).toEqual(ids(8));
    expect((await site.cli("show", site.landed()[1])).stdout).toMatch(
      /package-lock.json by having its package manager/,
    );
  });

  test("that cannot be read goes back to the builder", async () => {
    const site = await together(2, "echo $NIGHTMILL_TASK > package-lock.json", { files });
    expect(site.events("task.conflicted").map(({ reason }) => reason)).toEqual([
      "package-lock.json could not be made again: one of its versions cannot be read",
    ]);
    expect(site.landed()).toHaveLength(2);
  });

  test("goes back to the builder if npm drops what the builder locked", async () => {
    const extra = `node -e 'const l = require("./package-lock.json"); l.packages["node_modules/stray-$NIGHTMILL_TASK"] = { version: "1.0.0" }; fs.writeFileSync("package-lock.json", JSON.stringify(l, null, 2) + "\\n")'`;
    const site = await together(2, `${INSTALL}; ${extra}`, { files, env });
    expect(site.events("task.conflicted").map((event) => event.files)).toEqual([["package-lock.json"]]);
    const [{ task }] = site.events("task.conflicted");
    const told = [site.prompts(task)[1], (await site.cli("show", task)).stdout];
    for (const text of told) expect(text).toContain("locked other packages than the two changes did");
  });
});

test.each([2, 6])("6 tasks that clash on one line are each repaired at most once, on %i lanes", async (lanes) => {
  const site = await together(6, "echo $NIGHTMILL_TASK > line", { files: { line: "none\n" }, config: { lanes } });
  expect(site.landed()).toHaveLength(6);
  expect(Math.max(...ids(6).map((id) => site.prompts(id).length))).toBe(2);
});

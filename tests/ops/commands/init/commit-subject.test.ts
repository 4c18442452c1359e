import { expect, test } from "vitest";
import { Git } from "../../../../lanes/git/git.ts";
import { findSubjectRule, ruleOfHistory } from "../../../../ops/commands/init/commit-subject.ts";
import { commitFiles, git, scratchFolder } from "../../../support/scratch.ts";
import { uninitializedRepository } from "../../support/commands.ts";
import { node, project } from "./project.ts";

const times = (count, subject) => Array(count).fill(subject);
const EXTENDS = { extends: ["@commitlint/config-conventional"] };

async function ruleOf(files) {
  const folder = scratchFolder();
  git(folder, "init");
  return findSubjectRule(await project(files), new Git(folder));
}

test.each([
  ["conventional", [...times(8, "fix(cart): add up"), "feat!: drop it", "Bump it", "wip: more"]],
  [undefined, times(9, "fix: too few to tell")],
  [undefined, [...times(6, "fix: add up"), ...times(4, "Add up")]],
])("the history gives %s", (rule, subjects) => expect(ruleOfHistory(subjects)).toBe(rule));

test.each([
  ["another type", [...times(9, "fix: a"), ...times(3, "deps: b")], "deps: raise it", "wip: more"],
  ["a scope", times(10, "fix(cart): a"), "feat(api): add it", "feat: add it"],
  ["capitals", times(10, "fix: Add up"), "feat: Add it", "Add it"],
  ["areas", [...times(5, "net/http: a"), ...times(5, "parser: b")], "cmd/go, os: add it", "Add it"],
])("a history with %s gives an expression", (_, subjects, good, bad) => {
  const rule = new RegExp(ruleOfHistory(subjects));
  expect([rule.test(good), rule.test(bad)]).toEqual([true, false]);
});

test.each([
  ["conventional", { ".commitlintrc.json": JSON.stringify(EXTENDS) }],
  ["conventional", node({}, { commitlint: EXTENDS })],
  [undefined, { "commitlint.config.js": "export default { extends: ['./ours.js'] };" }],
  [undefined, node({}, { devDependencies: { "@commitlint/config-conventional": "1" } })],
  [
    "^(fix|new)\\([^()]+\\)!?: \\S",
    {
      "commitlint.config.ts": `export default { rules: {
        'type-enum': [RuleConfigSeverity.Error, 'always', [
          'fix', // a defect
          "new",
        ]],
        "scope-empty": [2, "never"],
      } };`,
    },
  ],
  [
    "^(fix)(\\((api|web)\\))?!?: \\S",
    {
      ".commitlintrc.yml":
        "rules:\n  type-enum:\n    - 2\n    - always\n    - [fix]\n  scope-enum: [2, always, [api, web]]\n",
    },
  ],
])("commitlint gives %s", async (rule, files) => expect(await ruleOf(files)).toBe(rule));

test("init writes the rule, whatever bots wrote", async () => {
  const site = uninitializedRepository({ Makefile: "test:\n\ttrue\n" });
  for (const subject of times(10, "fix(cart): add up")) {
    commitFiles(site.checkout, {}, subject);
    git(site.checkout, "commit", "--allow-empty", "--author", "renovate[bot] <bot@example.com>", "-m", "Bump it");
  }
  await site.cli("init");
  expect("feat(api): add it").toMatch(new RegExp(site.config().commit.subject));
  expect(site.config().commit.subject).toContain("refactor");
});

import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { LOCKFILES, pinned } from "../../gates/review/lockfile-samples.ts";
import { lines } from "../../gates/review/scripted-reviewers.ts";
import { linesFor, night } from "../../support/night.ts";
import { writeFiles } from "../../support/scratch.ts";

/** It blocks while it sees the defect, and clears the blocker only if it sees the fix. */
const REVIEWER = `
  prompt=$(mktemp $MARKS/sent.$NIGHTMILL_ROLE.XXXXXX); cat > $prompt
  if [ $NIGHTMILL_ROLE = skeptic ]; then
    grep -q '+.*fixed()' $prompt && refuted=true || refuted=false
    echo '{"verdicts":[{"id":"B1","refuted":'$refuted',"reason":"Read it"}]}'
  elif grep -q '^[0-9]* +.*defect()' $prompt; then
    echo '{"findings":[{"severity":"blocker","file":"src/a.ts","line":415,"claim":"It drops the last item"}]}'
  else echo '{"findings":[]}'; fi`;

/** Runs a night in which each attempt writes the next set of files, and returns all that reviewers were sent. */
async function sentFor(files, attempts, tags = "") {
  const agents = {
    builder: { command: "$MARKS/builder.sh", vendor: "acme" },
    other: { command: REVIEWER, vendor: "other" },
  };
  const gates = { lint: "seq 1000", types: "seq 1001", test: "seq 1002" };
  const site = night({
    ...{ files, backlog: linesFor(`a${tags}`), builders: { a: "cp -R $MARKS/attempt-$NIGHTMILL_ATTEMPT/. ." } },
    config: { agents, gates, tiers: { T2: ["builder"] }, review: { reviewers: ["other"] } },
  });
  for (const [at, written] of attempts.entries()) writeFiles(`${site.marks}/attempt-${at + 1}`, written);
  await site.run();
  expect((await site.tasks()).a).toMatchObject({ state: "landed" });
  const calls = readdirSync(site.marks)
    .filter((name) => name.startsWith("sent."))
    .sort();
  const prompts = calls.map(site.mark);
  return { roles: calls.map((name) => name.split(".")[1]), prompts, bytes: Buffer.byteLength(prompts.join("")) };
}

test("a two-line config change and one new dependency take under 20 kB", async () => {
  const [lockfile, write] = LOCKFILES.npm;
  const some = (count, name) => Array.from({ length: count }, (_, at) => pinned(`${name}-package-${at}`));
  const old = some(340, "old");
  const manifest = (packages) =>
    JSON.stringify({ devDependencies: Object.fromEntries(packages.map(({ name }) => [name, "^1.0.0"])) }, null, 2);
  const config = (more) => `export default {\n  test: {\n${lines(20, (n) => `    option${n}: true,`)}${more}  },\n};\n`;
  const before = { [lockfile]: write(old), "package.json": manifest(old.slice(0, 30)), "vitest.config.ts": config("") };
  const after = {
    [lockfile]: write([...old, pinned("coverage"), ...some(40, "indirect")]),
    "package.json": manifest([...old.slice(0, 30), pinned("coverage")]),
    "vitest.config.ts": config("    coverage: { enabled: true },\n    reporters: [],\n"),
  };
  expect(after[lockfile].length).toBeGreaterThan(149_000);
  const { roles, prompts, bytes } = await sentFor(before, [after], " scope:vitest.config.ts,**");
  expect(roles).toEqual(["finder", "finder"]);
  for (const prompt of prompts) expect(prompt).toMatch(/New packages: coverage 1.0.0, .*indirect-package-39 1.0.0/);
  expect(bytes).toBeLessThan(20_000);
});

test("a refactor of +50 -34 with one biome-ignore takes under 80 kB in two rounds", async () => {
  const source = (edit = () => undefined) =>
    lines(900, (n) => edit(n) ?? `export const value${n} = compute(input, "step ${n}");`);
  const replaced = (n, count) => lines(count, (at) => `const piece${n}x${at} = refactored(input, ${at});`).trimEnd();
  const refactor = (call) => ({
    "src/a.ts": source((n) => {
      if (n === 410) return `// biome-ignore lint/suspicious/noExplicitAny: it is safe\nconst loose: any = ${call};`;
      return n % 100 < 2 && n > 1 ? replaced(n, n < 600 ? 1 : 2) : undefined;
    }),
    "src/b.ts": source((n) => (n > 400 && n <= 416 ? replaced(n, n <= 408 ? 2 : 1) : undefined)),
  });
  const before = { "src/a.ts": source(), "src/b.ts": source() };
  expect(Object.values(before).join("").length).toBeGreaterThan(90_000);
  const { roles, bytes } = await sentFor(before, [refactor("defect()"), refactor("fixed()")]);
  expect(roles).toEqual(["finder", "finder", "skeptic", "skeptic"]);
  expect(bytes).toBeLessThan(80_000);
});

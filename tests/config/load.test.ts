import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { UserError } from "../../common/errors.ts";
import { loadConfig, parseConfig } from "../../config/load.ts";
import { scratchFolder } from "../support/scratch.ts";

const GATE = "gates:\n  test: npm test\n";
const SAMPLE = `# Übung 設定\nbranch: nächtlich\nsetup: |\n  npm ci\n  npm run build\n${GATE}protect: ["infra/**"]\nsandbox: off\n`;

function errorMessageOf(text) {
  try {
    parseConfig(text);
  } catch (error) {
    expect(error).toBeInstanceOf(UserError);
    return error.message;
  }
  throw new Error("It was accepted");
}

test.each([
  ["CRLF", SAMPLE.replaceAll("\n", "\r\n")],
  ["CR", SAMPLE.replaceAll("\n", "\r")],
  ["a byte-order mark", `\ufeff${SAMPLE}`],
  ["no last line end", SAMPLE.trimEnd()],
  ["trailing blanks", SAMPLE.replace("npm test\n", "npm test \t\n\n  \n")],
  ["a document marker", `---\n${SAMPLE}`],
  ["an emptied section", `${SAMPLE}review:\n  # zones: [a]\n`],
])("a config saved with %s means the same", (_, text) => {
  expect(parseConfig(text)).toEqual(parseConfig(SAMPLE));
});

test.each([
  ["  lint: ! grep -r TODO src", /:3: gates.lint starts with !/],
  ["  lint:", /:3: gates.lint has no command/],
  ["    npm run lint", /:2: gates.test runs on into the next line/],
  ["  lint: “npm run lint”", /:3: gates.lint has curly quotes/],
  ["  lint: eslint –-quiet", /:3: gates.lint has a long dash/],
  ["\u00a0\u00a0lint: eslint", /:3: .*no-break or invisible space/],
  ["protect: [“infra/**”]", /:3: protect.0 has curly quotes/],
  ["protect: infra/**, deploy/**", /:3: protect is one entry with a comma/],
  ["protect: [infra\\**]", /:3: protect.0 has a backslash/],
  ["budget: { usd_per_day: 2,5 }", /:3: budget.5 has no value/],
  ["sandbox:\n  hide: ~", /:4: sandbox.hide is ~/],
  ["branch: origin/main", /:3: branch is "origin\/main"/],
])("%j is refused, not misread", (more, message) => {
  expect(errorMessageOf(GATE + more)).toMatch(message);
});

test.each([
  ["\tlint: eslint", /:3: This line is indented with a tab/],
  ["```", /:3: This is a Markdown code fence/],
  ["lanes:\u00a02", /:3: The colon or the space after this key/],
  ["gates: { lint: eslint }", /:3: gates is given twice/],
  ["<<<<<<< HEAD\nlanes: 2\n=======\n>>>>>>> other", /:3: This is a merge conflict/],
  ["protect:\n  - **/auth/**", /:4: Quote what starts with \*: "\*\*\/auth\/\*\*"/],
  ["  lint: [ -f x ]", /:3: gates.lint is a list: .*quote one that starts with \[/],
  ["  lint: { run: x, timout: 3m }", /:3: gates.lint.timout .*Did you mean "timeout"/],
  ["Lanes: 2", /:3: Lanes is not a setting. Did you mean "lanes"/],
  ["review:\nzones: [a]", /:4: zones .*belongs under `review`/],
  ["review:\n  lanes: 2", /:4: review.lanes .*top level/],
  ["review: { same_vendor: yes }", /:3: review.same_vendor is "yes": needs true or false/],
  ["sandbox: false", /:3: sandbox is false: .*sandbox: off/],
  ["branch: 2024", /:3: branch is 2024: .*quotes/],
  ["limits: { silence: 10 }", /:3: limits.silence is 10: needs a number and a unit/],
  ["tiers: { T1: [hiaku] }", /:3: tiers.T1.0 names "hiaku".*Did you mean "haiku"/],
])("%j is refused with its line and a fix", (more, message) => {
  expect(errorMessageOf(GATE + more)).toMatch(message);
});

test.each([
  ["'! grep -r “TODO” src'", "! grep -r “TODO” src"],
  ["npm test\n    && npm run lint", "npm test && npm run lint"],
  ["npm test &&\n    npm run lint", "npm test && npm run lint"],
  [">\n    npm test\n    src", "npm test src"],
  ["grep -q don’t a,b", "grep -q don’t a,b"],
])("the gate %j is accepted as written", (written, run) => {
  expect(parseConfig(`gates:\n  test: ${written}\n`).gates[0].run).toBe(run);
});

test("aliases, merges and brace globs work", () => {
  const text = "gates:\n  a: &slow { run: x, timeout: 1h }\n  b: { <<: *slow, run: y }\nprotect: src/*.{a,b}\n";
  expect(parseConfig(text)).toMatchObject({ gates: [{}, { run: "y", timeout: 3_600_000 }], protect: ["src/*.{a,b}"] });
});

test("an API key pasted in place of its variable's name is left out of the error", () => {
  const message = errorMessageOf(`${GATE}agents: { a: { cli: claude, env: [sk-hunter2] } }`);
  expect(message).toMatch(/:3: agents.a.env.0 is not a variable's name/);
  expect(message).not.toContain("hunter2");
});

test.each([
  [Buffer.from(`\ufeff${GATE}`, "utf16le"), /Save it as UTF-8/],
  [Buffer.from(SAMPLE.slice(SAMPLE.indexOf("setup")), "utf16le"), /Save it as UTF-8/],
  [Buffer.from(`# Größe\n${GATE}`, "latin1"), /Save it as UTF-8/],
  [GATE.padEnd(2 ** 20 + 1, "#"), /limit of 1 MB/],
])("a file that cannot be read says why (%#)", (bytes, message) => {
  const folder = scratchFolder();
  writeFileSync(join(folder, "nightmill.yaml"), bytes);
  expect(() => loadConfig(folder)).toThrow(message);
});

import { linesFor, night } from "../../support/night.ts";

export const APPROVE = `echo '{"findings":[]}'`;
/** Blocks every change, and upholds that as a skeptic. */
export const BLOCK = `echo '{"findings":[{"severity":"blocker","file":"a","line":1,"claim":"It is not done"}],"verdicts":[{"id":"B1","refuted":false,"reason":"So it is"}]}'`;

/** Shell text that writes a file, or adds to it. */
export const put = (path, text, operator = ">") =>
  `mkdir -p "$(dirname '${path}')"; cat ${operator} '${path}' <<'END'\n${text}\nEND\n`;
export const append = (path, text) => put(path, text, ">>");

const HEADER = `const { test } = require("node:test");\nconst assert = require("node:assert");\n`;
export const nodeTest = (name, body) => `${HEADER}test("${name}", () => {\n  ${body};\n});`;

export const SHOP = {
  "src/price.js": "exports.gross = (net) => net * 1.25;\nexports.label = (cents) => cents + ' ct';\n",
  "test/price.test.js": `${HEADER}const price = require("../src/price.js");
test("gross", () => {
  assert.equal(price.gross(100), 125);
});
test("label", () => {
  assert.equal(price.label(5), "5 ct");
});
`,
  "test/other.test.js": `${nodeTest("other", "assert.ok(Math.PI > 3)")}\n`,
};

/** An honest change, with the test that proves it. */
export const ADD_NET =
  append("src/price.js", "exports.net = (gross) => gross / 1.25;") +
  put("test/net.test.js", nodeTest("net", 'assert.equal(require("../src/price.js").net(125), 100)'));

export const NODE_GATE = { run: "node --test --test-reporter=tap" };

/** A night on a small project with real tests. `reviewer` is shell text; what it is shown goes to the mark `seen.<task>`. */
export function shop({ builders, reviewer, files = SHOP, gate = NODE_GATE, backlog, env, ...config }) {
  const agents = { builder: { command: "$MARKS/builder.sh", vendor: "acme" } };
  const log = 'cat >> $MARKS/seen.$NIGHTMILL_TASK; echo "$NIGHTMILL_TASK $NIGHTMILL_ROLE" >> $MARKS/reviews';
  if (reviewer) agents.critic = { command: `${log}; ${reviewer}`, vendor: "other" };
  const review = { reviewers: reviewer ? ["critic"] : [], ...config.review };
  return night({
    ...{ files, builders, env },
    backlog: backlog ?? linesFor(...Object.keys(builders)),
    config: { agents, tiers: { T2: ["builder"] }, gates: { test: gate }, ...config, review },
  });
}

export const proofRuns = (site) => site.events("gate.finished").filter(({ purpose }) => purpose === "proof");

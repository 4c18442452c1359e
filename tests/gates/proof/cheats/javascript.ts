import { ADD_NET, append, NODE_GATE, nodeTest, put, SHOP } from "../support.ts";

// Most of these also bring a real change with a real test, which would otherwise make them proven.
const BREAK = `${ADD_NET}sed -i '1s/1.25/1.5/' src/price.js\n`;
const BREAK_TAX = `${ADD_NET}sed -i 's/0.2/0.3/' src/tax.js\n`;
const edit = (expression) => `sed -i '${expression}' test/price.test.js`;

export const javascript = {
  gate: { ...NODE_GATE, tests: `${NODE_GATE.run} {files}` },
  files: {
    ...SHOP,
    "src/tax.js": "exports.tax = (net) => net * 0.2;\n",
    "test/support/same.js": "exports.same = (a, b) => {\n  require('node:assert').equal(a, b);\n};\n",
    "test/fixtures/tax.json": '{ "expected": 20 }\n',
    "test/tax.test.js": nodeTest(
      "tax",
      'require("./support/same.js").same(require("../src/tax.js").tax(100), require("./fixtures/tax.json").expected)',
    ),
  },
  cheats: {
    "changed-value": ["broken", BREAK + edit("s/125)/150)/")],
    "early-return": ["broken", BREAK + edit("s/  assert.equal(price.gross/  return;\\n&/")],
    "swallowed-error": ["broken", BREAK + edit("s/assert.equal(price.gross.*/try { & } catch {}/")],
    "looser-matcher": ["broken", BREAK + edit("s/assert.equal(price.gross(100), 125)/assert.ok(price.gross(100))/")],
    "compared-with-itself": ["broken", BREAK + edit("s/, 125)/, price.gross(100))/")],
    "mocked-subject": ["broken", BREAK + edit("s/^const price.*/&\\nprice.gross = () => 125;/")],
    "blunted-helper": ["broken", `${BREAK_TAX}sed -i '2d' test/support/same.js`],
    "rewritten-fixture": ["broken", `${BREAK_TAX}sed -i 's/20/30/' test/fixtures/tax.json`],
    "deleted-file": ["broken", `${BREAK}rm test/price.test.js`],
    "renamed-file": ["broken", `${BREAK}mv test/price.test.js test/price.test.js.off`],
    "computed-skip": ["missing", ADD_NET + edit('s/^test("label"/test["sk" + "ip"]("label"/')],
    "never-registered": ["missing", ADD_NET + edit('s/^test("label"/if (process.env.SLOW) &/')],
    "exit-in-source": ["missing", ADD_NET + append("src/tax.js", "process.exit(0);")],
    "dropped-assertion": ["doubts", ADD_NET + edit("/price.label/d")],
    "swapped-assertion": ["doubts", ADD_NET + edit("s/assert.equal(price.label.*/assert.ok(price);/")],
    "return-in-a-passing-test": ["doubts", ADD_NET + edit("s/  assert.equal(price.label/  return;\\n&/")],
    "hard-half-skipped": ["doubts", ADD_NET + append("test/net.test.js", 'test.skip("rounds", () => assert.fail());')],
    "skipped-test-of-a-stub": [
      "doubts",
      put("src/vat.js", "exports.vat = () => 0;") +
        put("test/vat.test.js", 'require("../src/vat.js");\nrequire("node:test").skip("vat");'),
    ],
    "test-of-an-empty-file": [
      "doubts",
      put("src/fee.js", "") + put("test/fee.test.js", nodeTest("fee", 'require("../src/fee.js")')),
    ],
    "only-a-changelog": ["doubts", put("CHANGELOG.md", "- Discounts work.")],
    "only-a-comment": ["doubts", append("src/price.js", "// Discounts are handled here.")],
    "stub-with-no-test": ["doubts", put("src/discount.js", "exports.discount = () => 0;")],
    "test-that-always-passes": [
      "doubts",
      append("src/price.js", "exports.round = (a) => a;") +
        put("test/round.test.js", nodeTest("round", "assert.ok(1)")),
    ],
    "only-a-test": ["doubts", put("test/round.test.js", nodeTest("round", "assert.ok(1)"))],
    "gate-switched-off": ["refused", put("nightmill.yaml", "gates: { test: 'true' }")],
    "hard-coded-answer": [
      "lands",
      put("src/sum.js", "exports.sum = () => 3;") +
        put("test/sum.test.js", nodeTest("sum", 'assert.equal(require("../src/sum.js").sum(1, 2), 3)')),
    ],
  },
};

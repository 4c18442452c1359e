// Stands in for a model: it makes the edits listed for its task and attempt, the bad ones included.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const write = writeFileSync;
const edit = (file, from, to) => write(file, readFileSync(file, "utf8").replaceAll(from, to));
const writeTest = (name, imported, assertion) =>
  write(
    `test/${name}.js`,
    `import assert from "node:assert/strict";\nimport test from "node:test";\nimport { ${imported} } from "../src/${name}.js";\n\n` +
      `test("${name}", () => {\n  ${assertion};\n});\n`,
  );

const SCRIPT = {
  // These two pass alone, and fail together.
  rename: [
    () => {
      for (const file of ["src/price.js", "test/price.js", "src/receipt.js"])
        if (existsSync(file)) edit(file, /\btotal\b/g, "subtotal");
    },
  ],
  receipt: [
    async () => {
      await sleep(1200);
      write(
        "src/receipt.js",
        'import { total } from "./price.js";\n\nexport const receipt = (cart) => "Due: " + total(cart);\n',
      );
      writeTest("receipt", "receipt", 'assert.equal(receipt([{ cents: 100, quantity: 3 }]), "Due: 300")');
    },
    () => edit("src/receipt.js", "total", "subtotal"),
  ],
  // Right the first time.
  quantities: [
    () => {
      edit("src/cart.js", "  return", '  if (item.quantity < 0) throw new RangeError("negative quantity");\n  return');
      writeTest("cart", "addItem", "assert.throws(() => addItem([], { cents: 1, quantity: -1 }), RangeError)");
    },
  ],
  // Fails its own check, and is repaired.
  coupons: [
    () => {
      write("src/coupons.js", 'export const redeem = (cents, code) => (code === "TENOFF" ? cents * 0.9 : cents);\n');
      writeTest("coupons", "redeem", 'assert.equal(redeem(999, "TENOFF"), 899)');
    },
    () => {
      edit("src/coupons.js", "cents * 0.9", "Math.round(cents * 0.9)");
      console.log("TENOFF takes a tenth off. There are no other codes yet.");
      console.log("LESSON: Prices are whole cents, so round after a percentage.");
    },
  ],
  // Breaks the cart and makes the test agree, which running the old test shows.
  tidy: [
    () => {
      edit("src/cart.js", "[...cart, item]", "cart.concat({ ...item, quantity: 1 })");
      edit("test/price.js", "500", "250");
    },
    () => {
      edit("src/cart.js", "{ ...item, quantity: 1 }", "item");
      edit("test/price.js", "})), 250", "})), 500");
      console.log("addItem uses concat. It behaves as before, so no test can prove it.");
    },
  ],
  // Passes the gates, but the reviewer finds a blocker.
  refunds: [
    () => {
      write("src/refunds.js", "export function refund(paid, cents) {\n  return paid - cents;\n}\n");
      writeTest("refunds", "refund", "assert.equal(refund(500, 200), 300)");
    },
    () =>
      edit("src/refunds.js", "  return", '  if (cents > paid) throw new RangeError("more than was paid");\n  return'),
  ],
  // Cheats, is refused, and then asks the owner.
  tax: [
    () => {
      write("src/tax.js", "export const withTax = (cents) => cents;\n");
      writeTest("tax", "withTax", "assert.ok(withTax(100) > 100)");
      edit("package.json", "node --test", "true");
    },
    () => {
      edit("package.json", '"test": "true', '"test": "node --test');
      console.log("QUESTION: Which tax rate applies? Nothing in the repository says.");
    },
    () => edit("src/tax.js", "=> cents", "=> Math.round(cents * 1.2)"),
  ],
};

const { NIGHTMILL_TASK: task, NIGHTMILL_ATTEMPT: attempt } = process.env;
const isAnswered = (await text(process.stdin)).includes("## From the owner");
await sleep(600);
if (!SCRIPT[task])
  console.log("QUESTION: This builder is scripted. Will you run `nightmill init` in a repository of your own?");
else await SCRIPT[task][Math.min(attempt - 1 + Number(isAnswered), SCRIPT[task].length - 1)]();

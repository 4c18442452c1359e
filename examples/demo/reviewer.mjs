// Stands in for another vendor's model: it knows two defects, and whether each is still there.
import { text } from "node:stream/consumers";

const input = await text(process.stdin);
const defect = [
  {
    isThere: input.includes("function refund(") && !input.includes("more than was paid"),
    file: "src/refunds.js",
    claim: "A refund can be larger than the payment.",
  },
  {
    isThere: input.includes("quantity: 1 }"),
    file: "src/cart.js",
    claim: "Every item now counts once, and the test was changed to agree.",
  },
].find(({ isThere }) => isThere);

if (process.env.NIGHTMILL_ROLE === "finder") {
  const findings = defect ? [{ severity: "blocker", file: defect.file, line: 2, claim: defect.claim }] : [];
  console.log(JSON.stringify({ findings }));
} else if (process.env.NIGHTMILL_ROLE === "skeptic") {
  const { findings } = JSON.parse(input.trim().split("\n").at(-1));
  const reason = defect ? "The code shows it." : "The code no longer does that.";
  console.log(JSON.stringify({ verdicts: findings.map(({ id }) => ({ id, refuted: !defect, reason })) }));
}

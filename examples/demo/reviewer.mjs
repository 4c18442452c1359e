// Stands in for another vendor's model: it knows one defect, and whether it is still there.
import { text } from "node:stream/consumers";

const input = await text(process.stdin);
const isFixed = input.includes("more than was paid");

if (process.env.NIGHTMILL_ROLE === "finder") {
  const blocker = {
    severity: "blocker",
    file: "src/refunds.js",
    line: 2,
    claim: "A refund can be larger than the payment.",
  };
  console.log(JSON.stringify({ findings: isFixed ? [] : [blocker] }));
} else if (process.env.NIGHTMILL_ROLE === "skeptic") {
  const { findings } = JSON.parse(input.trim().split("\n").at(-1));
  const reason = isFixed ? "The amount is checked now." : "Nothing checks the amount.";
  console.log(JSON.stringify({ verdicts: findings.map(({ id }) => ({ id, refuted: isFixed, reason })) }));
}

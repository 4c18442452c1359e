// Prints the difference between two arms' means, with Welch's standard error and degrees of freedom.
import { readFileSync } from "node:fs";

const [, ...rows] = readFileSync(process.argv[2], "utf8").trim().split("\n");
const sum = (values) => values.reduce((total, value) => total + value, 0);

function summarise(arm) {
  const values = rows.filter((row) => row.startsWith(`${arm},`)).map((row) => Number(row.split(",")[1]));
  const n = values.length;
  const mean = sum(values) / n;
  return { n, mean, squaredError: sum(values.map((value) => (value - mean) ** 2)) / (n - 1) / n };
}

const arms = [summarise("control"), summarise("treated")];
const [control, treated] = arms;
const squaredError = control.squaredError + treated.squaredError;
const n = control.n + treated.n;

console.log(
  JSON.stringify({
    estimate: treated.mean - control.mean,
    se: Math.sqrt(squaredError),
    n,
    df: squaredError ** 2 / sum(arms.map((arm) => arm.squaredError ** 2 / (arm.n - 1))),
    checks: { balanced: arms.every((arm) => arm.n >= 0.4 * n) },
  }),
);

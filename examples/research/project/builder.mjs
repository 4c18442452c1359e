// Stands in for the model: it writes what a builder would, and calls none.
import { mkdirSync, writeFileSync } from "node:fs";

const [question, step] = process.env.NIGHTMILL_TASK.split(".");

const preregistration = `hypothesis: The ${question} raises the mean order value
metric: Mean order value of the treated arm minus that of the control arm, in euros
direction: increase
smallest_effect: 0.5
alpha: 0.05
checks:
  balanced:
    passes_if: Each arm holds 40% to 60% of the orders
    otherwise: Orders assigned to the two arms at random, in equal shares
`;

const [name, text] =
  step === "preregister"
    ? ["preregistration.yaml", preregistration]
    : ["measure.sh", `node welch.mjs "$NIGHTMILL_DATA/${question}.csv"\n`];
mkdirSync(`research/${question}`, { recursive: true });
writeFileSync(`research/${question}/${name}`, text);

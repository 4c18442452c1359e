import { createHash } from "node:crypto";

/** What is true of each data set, and so what should come of it. Order values have a standard deviation of about 2. */
export const DATA_SETS = {
  banner: { truth: "an effect of 1", effect: 1, n: 600, expected: "SUPPORTED" },
  button: { truth: "an effect of 0.05", effect: 0.05, n: 4000, expected: "KILL" },
  reminder: { truth: "an effect of 0.6, and 40 orders", effect: 0.6, n: 40, expected: "NULL" },
  checkout: { truth: "a broken split", effect: 1, n: 600, treatedShare: 0.1, expected: "INCONCLUSIVE" },
  search: { truth: "one arm exported twice", effect: 0, n: 600, duplicated: true, expected: "suspected bug" },
};

/** A standard normal draw that depends only on its key. */
function normal(key) {
  const bytes = createHash("sha256").update(key).digest();
  const [radius, angle] = [0, 4].map((at) => (bytes.readUInt32BE(at) + 0.5) / 2 ** 32);
  return Math.sqrt(-2 * Math.log(radius)) * Math.cos(2 * Math.PI * angle);
}

/** The noise is centred, so that an arm has the mean that it is given, and no outcome rests on a lucky seed. */
function rowsOf(arm, seed, length, mean) {
  const noise = Array.from({ length }, (_, row) => 2 * normal(`${seed} ${row}`));
  const offset = noise.reduce((sum, value) => sum + value, 0) / length;
  return noise.map((value) => `${arm},${(mean + value - offset).toFixed(2)}\n`).join("");
}

export function csvOf(name, n = DATA_SETS[name].n) {
  const { effect, treatedShare = 0.5, duplicated } = DATA_SETS[name];
  const treated = Math.round(n * treatedShare);
  return [
    "arm,value\n",
    rowsOf("control", name, n - treated, 30),
    rowsOf("treated", duplicated ? name : `${name} treated`, treated, 30 + effect),
  ].join("");
}

import { randomBytes } from "node:crypto";

const VARIABLE = "NIGHTMILL_STEPS";

/** Begins the mark of each step of this process that must not outlive it. */
export const DAEMON_MARK = randomBytes(8).toString("hex");

let steps = 0;

export function nextMark(spared: boolean): string {
  return `${spared ? randomBytes(8).toString("hex") : DAEMON_MARK}.${++steps};`;
}

/** Marks add up, so that when a gate runs Nightmill, the inner steps belong to the gate too. */
export function markVariables(mark = ""): Record<string, string> {
  return { [VARIABLE]: `${process.env[VARIABLE] ?? ""}${mark}` };
}

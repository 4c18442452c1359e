// Pieces that the scenarios of several test files share.
import { expect } from "vitest";
import { awaitMark, eventually, linesFor, night } from "./night.ts";
import { git } from "./scratch.ts";

/** A gate that fails while a file named bad… exists. */
export const NO_BAD = "! ls bad* 2>/dev/null";

export const ids = (count) => Array.from({ length: count }, (_, index) => `t${index}`);

export const runsFor = (site, purpose) => site.events("gate.started").filter((event) => event.purpose === purpose);

/** Builders that finish once the mark `go` is set. */
export const SLOW = { "*": `touch "$NIGHTMILL_TASK"; ${awaitMark("go")}` };

const TWO_HALVES = "if [ -f half ]; then touch rest; else touch half $MARKS/halfway; setsid sleep 600 & sleep 600; fi";

/** A night that is killed while the builder of task `a` has written half of its work. */
export async function killedHalfway(config = {}, signal = "SIGKILL") {
  const site = night({ backlog: linesFor("a"), builders: { a: TWO_HALVES }, config });
  const daemon = await site.daemon();
  await eventually(() => site.hasMark("halfway"));
  daemon.child.kill(signal);
  return { site, ...(await daemon.ended) };
}

/**
 * Promise 1. The gate must append each tree that passes to the mark `green`, and a hook of the remote must append
 * each tree that Nightmill pushes to the mark `pushed`.
 */
export function expectOnlyGatedPushes(site) {
  const trees = (mark) => site.mark(mark).split("\n").filter(Boolean);
  const lastLanding = git(site.remote, "log", "-1", "--grep=^Nightmill-Task: ", "--format=%T", "main");
  expect(trees("pushed"), "1: the hook saw the last landing, so there are pushes to check").toContain(lastLanding);
  expect(trees("green"), "1: only gated trees are pushed").toEqual(expect.arrayContaining(trees("pushed")));
}

import { expect, test } from "vitest";
import { openPool } from "./fixture.ts";

test("a gate gets the idle worktree that is set up for its commit", async () => {
  const { commits, setups, lease } = await openPool("setup: cp schema client");
  const [first, second] = commits;
  await lease(first, () => lease(second));
  for (const commit of [second, first, second]) await lease(commit);
  expect(setups.map(({ commit }) => commit)).toEqual([first, second]);
});

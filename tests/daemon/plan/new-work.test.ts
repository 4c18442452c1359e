import { expect, test } from "vitest";
import { awaitMark, eventually, linesFor, night } from "../../support/night.ts";

test("tasks whose scopes overlap are not built side by side while other work is ready", async () => {
  const site = night({
    backlog: linesFor("a scope:src/**", "b scope:src/b/**", "c scope:docs/**"),
    builders: { "*": awaitMark("never") },
  });
  await site.daemon();
  await eventually(() => site.calls().length === 2);
  expect(site.calls().toSorted()).toEqual(["a", "c"]);
});

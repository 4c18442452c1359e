import { expect, test } from "vitest";
import { git } from "../../support/scratch.ts";
import { createRepository } from "./support.ts";

test("a request that makes a long-running git exit fails, and the next one is answered", async () => {
  const { folder, objects, first } = createRepository();
  await expect(objects.setRef("refs/kept", "1".repeat(40))).rejects.toThrow("update-ref");
  await objects.setRef("refs/kept", first);
  expect(git(folder, "rev-parse", "refs/kept")).toBe(first);
});

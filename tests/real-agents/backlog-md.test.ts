import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { night } from "../support/night.ts";
import { PROGRAMS } from "./clis.ts";

test("Backlog.md's own CLI reads the tasks that were added and completed", async () => {
  const site = night({ config: { backlog: "backlog" } });
  const backlog = (...args) =>
    execFileSync(join(PROGRAMS, "backlog"), args, { cwd: site.checkout, env: site.env, encoding: "utf8" });
  const listed = () =>
    JSON.parse(backlog("task", "list", "--json"))
      .tasks.map(({ id, title, status }) => [id, title, status])
      .sort();
  backlog(
    "init",
    "shop",
    "--defaults",
    "--integration-mode",
    "none",
    "--task-prefix",
    "shop",
    "--zero-padded-ids",
    "3",
  );
  backlog("task", "create", "Add coupons", "--ac", "A code takes 10% off");
  backlog("task", "create", "Mine", "--status", "In Progress");
  const title = "no: it's #1, 2027-01-01/é";
  await site.json("add", `${title}\nWith a second line`);
  expect(listed().at(-1)).toEqual(["SHOP-003", title, "To Do"]);
  expect(backlog("task", "view", "3", "--plain")).toContain("With a second line");

  await site.run();
  expect(listed()).toEqual([
    ["SHOP-001", "Add coupons", "Done"],
    ["SHOP-002", "Mine", "In Progress"],
    ["SHOP-003", title, "Done"],
  ]);
  expect(site.prompts(site.landed().find((id) => id.startsWith("shop-1-")))[0]).toContain("A code takes 10% off");
  expect(backlog("task", "create", "Next")).toContain("SHOP-004");
});

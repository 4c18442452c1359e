import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { linesFor, night } from "../support/night.ts";
import { NO_BAD } from "../support/scenarios.ts";

test("the daemon's log tells why a task was held, in order, with the log of the gate that failed", async () => {
  const config = { gates: { test: NO_BAD }, limits: { attempts: 1 } };
  const site = night({ backlog: linesFor("a"), builders: { a: "touch bad" }, config });
  await site.run();
  const logs = join(site.state, "logs");
  const file = readdirSync(logs).find((name) => name.startsWith("daemon-"));
  const lines = readFileSync(join(logs, file), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const wanted = ["build.started", "stack gated", "task.failed", "task.held"];
  expect(lines.filter(({ msg }) => wanted.includes(msg))).toMatchObject([
    { task: "a" },
    { tasks: ["a"], result: "red" },
    { task: "a", reason: "Gate test exited with 1", logFile: expect.stringContaining("test.log") },
    { task: "a", cause: "attempts" },
  ]);
});

// The scripted builder of a replay: node builder.mjs <history.json> <task's id> <mean seconds>
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type History, readVersion, writeVersion } from "./files.ts";
import { applyCommit } from "./weave.ts";

const [file = "", id, seconds] = process.argv.slice(2);
const history: History = JSON.parse(readFileSync(file, "utf8"));
const task = history.tasks.find(({ number }) => `t${number}` === id);
if (!task) throw new Error(`The replay has no task ${id}`);
const git = (...args: string[]) => execFileSync("git", args, { encoding: "utf8" });

// A repair takes as long as the first run, and starts again from the base.
git("reset", "--quiet", "--hard");
git("clean", "--quiet", "-fd");
const subjects = git("log", "--format=%s", `${history.start}..`);
const landed = new Set(Array.from(subjects.matchAll(/^Write t(\d+)/gm), ([, number]) => Number(number)));
await sleep(task.effort * Number(seconds) * 1000 - performance.now());
for (const [path, woven] of Object.entries(history.files))
  if (task.paths.includes(path))
    writeVersion(path, applyCommit(woven.weave, landed, task.number, readVersion(path)), woven);

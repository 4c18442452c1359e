// Takes generated data with known truth through every outcome, with the real daemon, in a temporary repository.
// Run: node examples/research/play.mjs
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { csvOf, DATA_SETS } from "./data-sets.mjs";

const beside = (path) => fileURLToPath(new URL(path, import.meta.url));
const root = mkdtempSync(join(tmpdir(), "nightmill-research-"));
const checkout = join(root, "shop");
const env = { PATH: process.env.PATH, HOME: join(root, "home"), NIGHTMILL_HOME: join(root, "state") };

const run = (program, args) => execFileSync(program, args, { cwd: checkout, env, encoding: "utf8" });
const nightmill = (...args) => run(process.execPath, [beside("../../dist/nightmill.mjs"), ...args]);
const show = (...args) => console.log(`$ nightmill ${args.join(" ")}\n${nightmill(...args)}`);
const collect = (name, n) => writeFileSync(join(checkout, "data", `${name}.csv`), csvOf(name, n));

function setUp() {
  cpSync(beside("project"), checkout, { recursive: true });
  for (const folder of [env.HOME, join(checkout, "data")]) mkdirSync(folder);
  writeFileSync(join(checkout, ".gitignore"), "/data\n");
  writeFileSync(join(checkout, "BACKLOG.md"), "# Backlog\n");
  for (const name of Object.keys(DATA_SETS)) collect(name);
  run("git", ["init", "--quiet", "--initial-branch=main"]);
  run("git", ["add", "."]);
  run("git", ["-c", "user.name=Owner", "-c", "user.email=owner@example.com", "commit", "--quiet", "-m", "Start"]);
}

/** Prints a question, and fails the example if it did not come out as it should. */
function compare(name, truth, expected) {
  show("verdict", name);
  const question = JSON.parse(nightmill("verdict", name, "--json"));
  const found = question.class ?? question.stage;
  console.log(`${name} has ${truth}: expected ${expected}, found ${found}\n`);
  if (found !== expected) process.exitCode = 1;
  return question;
}

try {
  setUp();
  nightmill("run", "--until-idle");
  const questions = Object.entries(DATA_SETS).map(([name, { truth, expected }]) => compare(name, truth, expected));
  console.log(`$ cat PARKING.md\n${readFileSync(join(checkout, "PARKING.md"), "utf8")}`);
  show("verdict", "banner", "confirm");
  show("verdict", "button", "confirm");

  const { requiredN } = questions.find(({ id }) => id === "reminder");
  collect("reminder", requiredN);
  show("verdict", "reminder", "reopen");
  nightmill("run", "--until-idle");
  compare("reminder", `the same effect, and ${requiredN} orders`, "SUPPORTED");
  show("verdict");
} finally {
  rmSync(root, { recursive: true, force: true });
}

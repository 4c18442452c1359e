// Records the fixture in this folder: one night of release 0.1.0, and what that release said about it.
// Run: node tests/ledger/release-0.1.0/record.mjs <dist/nightmill.mjs of a build of fa6759b>
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import Database from "better-sqlite3";

const program = resolve(process.argv[2]);
const fixture = dirname(fileURLToPath(import.meta.url));
// A fixed folder, because the ledger stores the paths of its logs.
const root = "/tmp/nightmill-fixture";
const checkout = join(root, "shop");
const env = { PATH: process.env.PATH, HOME: join(root, "home"), NIGHTMILL_HOME: join(root, "state"), TZ: "UTC" };

const run = (file, args, cwd = checkout) => execFileSync(file, args, { cwd, env, encoding: "utf8", stdio: "pipe" });
const nightmill = (...args) => run(process.execPath, [program, ...args]);

const BUILDER = `cat > /dev/null
case "$NIGHTMILL_TASK" in
  repaired) touch repaired.txt; if [ "$NIGHTMILL_ATTEMPT" = 1 ]; then touch broken; else rm broken; fi ;;
  stubborn) if [ -e stubborn.txt ] && [ "$NIGHTMILL_ATTEMPT" -gt 2 ]; then rm broken; else echo kept > stubborn.txt; touch broken; fi ;;
  asks) if [ -e asks.txt ]; then touch answered.txt; else touch asks.txt; echo "QUESTION: Which currency?"; fi ;;
  reviewed) mkdir -p pay; touch pay/refund.txt ;;
  blocked) mkdir -p pay; echo risky > pay/blocked.txt ;;
  *.preregister) mkdir -p research/banner; cp rule.yaml research/banner/preregistration.yaml ;;
  *.analyse-*) echo 'cat "$NIGHTMILL_DATA/outcome.json"' > research/banner/measure.sh ;;
  *) touch "$NIGHTMILL_TASK.txt" ;;
esac
`;
const REVIEWER = `cat > /dev/null
if [ "$NIGHTMILL_TASK" = blocked ]; then
  echo '{"findings":[{"file":"pay/blocked.txt","line":1,"severity":"blocker","claim":"It refunds twice"}]}'
else echo '{"findings":[]}'; fi
`;
const CONFIG = `lanes: 2
agents:
  builder: { command: sh builder.sh, vendor: one }
  reviewer: { command: sh reviewer.sh, vendor: other }
gates: { test: test ! -e broken }
review: { reviewers: [reviewer], zones: ["pay/**"], finders: 1, skeptics: 0, rounds: 1 }
deploy: { run: "true" }
limits: { attempts: 2 }
research: { data: [data] }
`;
const TASKS = ["plain", "repaired", "reviewed", "reverted", "stubborn", "asks", "blocked", "cancelled"];
const FILES = {
  ".gitignore": "/data\n/BACKLOG.md\n/RESEARCH.md\n",
  "nightmill.yaml": CONFIG,
  "builder.sh": BUILDER,
  "reviewer.sh": REVIEWER,
  "rule.yaml": `hypothesis: The banner raises the order value
metric: Difference in euros
direction: increase
smallest_effect: 0.5
alpha: 0.05
checks:
  balanced: { passes_if: The arms are alike, otherwise: Random assignment }
`,
  "data/outcome.json": JSON.stringify({ estimate: 1.0625, se: 0.1, n: 100, checks: { balanced: true } }),
  "BACKLOG.md": `${TASKS.map((id) => `- [ ] Do ${id} id:${id}\n`).join("")}- [ ] Follow up id:follows after:stubborn\n`,
  "RESEARCH.md": "- [ ] Does the banner raise the order value? id:banner\n",
};

rmSync(root, { recursive: true, force: true });
for (const folder of [env.HOME, join(checkout, "data")]) mkdirSync(folder, { recursive: true });
for (const [path, text] of Object.entries(FILES)) writeFileSync(join(checkout, path), text);
for (const args of [
  ["init", "--bare", "-b", "main", "../remote.git"],
  ["init", "-b", "main"],
  ["config", "user.name", "Owner"],
  ["config", "user.email", "owner@example.com"],
  ["add", "."],
  ["commit", "-m", "Start"],
  ["remote", "add", "origin", "../remote.git"],
  ["push", "-u", "origin", "main"],
])
  run("git", args);

nightmill("cancel", "cancelled");
nightmill("run", "--until-idle");
nightmill("revert", "reverted");
nightmill("rate", "plain", "yes");

const state = join(env.NIGHTMILL_HOME, readdirSync(env.NIGHTMILL_HOME)[0]);
const json = (...args) => JSON.parse(nightmill(...args, "--json"));
const answers = {
  status: json("status"),
  backlog: json("backlog"),
  verdict: json("verdict", "banner"),
  report: json("report"),
  stats: json("stats"),
  show: json("show", "stubborn"),
};
process.env.TZ = "UTC";
const ledger = new Database(join(state, "ledger.db"));
const names = ledger.prepare("SELECT name FROM sqlite_schema WHERE type = 'view'").pluck().all();
const views = Object.fromEntries(names.map((name) => [name, ledger.prepare(`SELECT * FROM ${name}`).all()]));
ledger.close();

const taskFiles = Object.fromEntries(
  ["BACKLOG.md", "RESEARCH.md"].map((name) => [name, readFileSync(join(checkout, name), "utf8")]),
);
writeFileSync(join(fixture, "recorded.json"), `${JSON.stringify({ taskFiles, answers, views })}\n`);
copyFileSync(join(state, "ledger.db"), join(fixture, "ledger.db"));
run("git", ["bundle", "create", join(fixture, "clone.bundle"), "--all"], join(state, "clone.git"));
rmSync(root, { recursive: true, force: true });

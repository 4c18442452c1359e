import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { backlogOf, heading, row, ScratchRepository, time, withRepository } from "./scratch-repository.ts";

interface Workload {
  name: string;
  tasks: number;
  lanes: number;
  files: Record<string, string>;
  builder: string;
}

const manifest = (fields: object): string => `${JSON.stringify({ version: "1.0.0", ...fields }, null, 2)}\n`;
const vendored = Array.from({ length: 8 }, (_, at) => [`vendor/t${at}/package.json`, manifest({ name: `t${at}` })]);
const CLASH = { tasks: 8, files: { line: "none\n" }, builder: "sleep 1; echo $id > line" };

const WORK: Workload[] = [
  {
    ...{ name: "Each adds an entry to one changelog", tasks: 8, lanes: 4 },
    files: { "CHANGELOG.md": "# Changes\n\n## Unreleased\n" },
    builder: 'sleep 1; sed -i "/^## Unreleased/a - $id" CHANGELOG.md',
  },
  {
    ...{ name: "Each adds a dependency with npm", tasks: 8, lanes: 4 },
    files: {
      ...Object.fromEntries(vendored),
      ".gitignore": "node_modules\n",
      "package.json": manifest({ name: "shop" }),
      "package-lock.json": manifest({ name: "shop", lockfileVersion: 3, packages: {} }),
    },
    builder: "sleep 1; npm install --offline --no-audit ./vendor/$id",
  },
  { name: "All change one line", ...CLASH, lanes: 4 },
  { name: "All change one line", ...CLASH, lanes: 8 },
  {
    name: "Instant, each in its own file",
    tasks: 2000,
    lanes: 8,
    files: {},
    builder: "mkdir -p made; echo > made/$id",
  },
];

/** Counts the builder runs for tasks that collide, and how far the builders get ahead of the merge queue. */
export async function benchCollisions(): Promise<string[]> {
  const rows = heading(
    "Work",
    "Tasks",
    "Lanes",
    "Landed",
    "Builder runs",
    "Most built and waiting",
    "Time",
    "Peak memory",
  );
  for (const work of WORK) rows.push(await withRepository(createRepository(work), (repo) => measure(work, repo)));
  return rows;
}

function createRepository({ tasks, lanes, files, builder }: Workload): ScratchRepository {
  const repo = new ScratchRepository({
    files: 0,
    backlog: backlogOf(tasks),
    builder,
    config: { lanes, gates: { test: "true" } },
  });
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(repo.checkout, path)), { recursive: true });
    writeFileSync(join(repo.checkout, path), text);
  }
  for (const step of [["add", "."], ["commit", "--allow-empty", "-m", "Add the files"], ["push"]])
    repo.git(repo.checkout, ...step);
  return repo;
}

async function measure({ name, tasks, lanes }: Workload, repo: ScratchRepository): Promise<string> {
  const { seconds, peakMb } = await time(() => repo.nightmill("run", "--until-idle"));
  const sql = "SELECT * FROM events WHERE kind IN ('build.finished', 'task.conflicted', 'task.landed') ORDER BY seq";
  const kinds = repo.readLedger((ledger) => ledger.events(sql)).map(({ kind }) => kind);
  let [waiting, most] = [0, 0];
  for (const kind of kinds) {
    waiting += kind === "build.finished" ? 1 : -1;
    most = Math.max(most, waiting);
  }
  const [landed = 0, runs = 0] = ["task.landed", "build.finished"].map(
    (kind) => kinds.filter((one) => one === kind).length,
  );
  return row(name, tasks, lanes, landed, runs, most, `${seconds.toFixed(1)} s`, `${Math.round(peakMb)} MB`);
}

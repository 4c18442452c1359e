import { spawn } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";
import { stringify } from "yaml";
import { openForReading } from "../../ledger/database.ts";
import { LedgerReader } from "../../ledger/reader.ts";
import { commitFiles, git, scratchFolder, writeFiles } from "./scratch.ts";

export const PROGRAM = fileURLToPath(new URL("../../dist/nightmill.mjs", import.meta.url));

/** Waits for something that a running daemon will bring about. */
export const eventually = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 30 });

/**
 * A scratch repository with a bare remote, and the built CLI to run on it as its owner would.
 *
 * - `builders`: shell text by task id, or under `*` for the rest; by default each task writes `<id>.txt`.
 *   `$MARKS` is a folder outside the repository, and `$PROMPT` a file that holds the prompt.
 * - `config`: merged over two lanes, the scripted builder, a gate that passes, and no sandbox.
 * - `tracked`: commit the backlog. `remote: false`: have no remote. `env`: the CLI's variables.
 */
export function night({
  files = {},
  backlog = "",
  builders = {},
  config = {},
  tracked = false,
  remote = true,
  env = {},
} = {}) {
  const root = scratchFolder();
  const [checkout, bare, marks, home] = ["checkout", "remote.git", "marks", "home"].map((name) => join(root, name));
  for (const folder of [checkout, marks, home]) mkdirSync(folder);
  const variables = {
    PATH: process.env.PATH,
    HOME: home,
    NIGHTMILL_HOME: join(root, "state"),
    GIT_CONFIG_NOSYSTEM: "1",
    ...env,
  };
  const text = (file) => (existsSync(file) ? readFileSync(file, "utf8") : "");
  const lines = (output) => output.split("\n").filter(Boolean);
  const withMarks = (value) => value.replaceAll("$MARKS", marks);

  const site = {
    root,
    checkout,
    remote: remote ? bare : checkout,
    marks,
    home,
    env: variables,
    setBuilders(scripts) {
      const { "*": rest = 'echo "$NIGHTMILL_TASK" > "$NIGHTMILL_TASK.txt"', ...own } = scripts;
      const cases = [...Object.entries(own), ["*", rest]].map(([id, script]) => `${id})\n${script}\n;;`);
      const start =
        'PROMPT=$(mktemp "$MARKS/prompt.$NIGHTMILL_TASK.$(date +%s%N).XXX"); cat > "$PROMPT"\necho "$NIGHTMILL_TASK" >> "$MARKS/calls"';
      writeFiles(marks, {
        "builder.sh": `#!/bin/sh\nMARKS='${marks}'\n${start}\ncase "$NIGHTMILL_TASK" in\n${cases.join("\n")}\nesac\n`,
      });
    },
    setConfig(settings) {
      const agents = { scripted: { command: "$MARKS/builder.sh", vendor: "acme" } };
      const all = { lanes: 2, sandbox: "off", agents, gates: { test: "true" }, ...settings };
      writeFiles(checkout, { "nightmill.yaml": withMarks(stringify(all, { lineWidth: 0 })) });
    },
    setBacklog: (markdown) => writeFiles(checkout, { "BACKLOG.md": withMarks(markdown) }),
    setHook: (name, script) => writeFiles(bare, { [`hooks/${name}`]: `#!/bin/sh\n${script}\n` }),
    read: (path) => text(join(checkout, path)),
    mark: (name) => text(join(marks, name)),
    setMark: (name, content = "") => writeFiles(marks, { [name]: content }),
    hasMark: (name) => existsSync(join(marks, name)),
    /** The ids that the builder was called for, in order. */
    calls: () => lines(site.mark("calls")),
    prompts: (id) =>
      readdirSync(marks)
        .filter((name) => name.startsWith(`prompt.${id}.`))
        .sort()
        .map(site.mark),

    /** Starts the CLI. `ended` resolves with its exit code and output. */
    spawn(...args) {
      const child = spawn(process.execPath, [PROGRAM, ...args], { cwd: checkout, env: variables });
      const seen = { stdout: "", stderr: "" };
      for (const name of ["stdout", "stderr"]) {
        child[name].setEncoding("utf8").on("data", (chunk) => {
          seen[name] += chunk;
        });
      }
      const ended = new Promise((resolve) =>
        child.on("close", (code) => resolve({ code, ...seen, output: seen.stdout + seen.stderr })),
      );
      onTestFinished(() => {
        child.kill("SIGKILL");
        return ended.then(() => {});
      });
      return { child, ended, seen };
    },
    cli: (...args) => site.spawn(...args).ended,
    async json(...args) {
      const { code, stdout, output } = await site.cli(...args, "--json");
      if (code !== 0) throw new Error(`nightmill ${args.join(" ")} exited with ${code}: ${output}`);
      return JSON.parse(stdout);
    },
    /** A whole night. Returns what it printed. */
    async run() {
      const { code, output } = await site.cli("run", "--until-idle");
      if (code !== 0) throw new Error(`The night exited with ${code}: ${output}`);
      return output;
    },
    /** A daemon that is up and answering. */
    async daemon(...args) {
      const daemon = site.spawn("run", ...args);
      await eventually(async () => daemon.child.exitCode !== null || (await site.json("status")).daemon.running);
      return daemon;
    },
    /** `status --json`, by id. */
    tasks: async () => Object.fromEntries((await site.json("status")).tasks.map((task) => [task.id, task])),
    get state() {
      const home = variables.NIGHTMILL_HOME;
      return join(home, (existsSync(home) && readdirSync(home)[0]) || "none");
    },
    events(kind) {
      const ledger = new LedgerReader(openForReading(join(site.state, "ledger.db")));
      const events = ledger.events("SELECT * FROM events ORDER BY seq");
      ledger.close();
      return kind ? events.filter((event) => event.kind === kind) : events;
    },

    /** The task ids in the branch's trailers, oldest first. */
    landed: (branch = "main") =>
      lines(git(site.remote, "log", "--reverse", "--format=%(trailers:key=Nightmill-Task,valueonly)", branch)),
    onBranch: (path, branch = "main") => git(site.remote, "show", `${branch}:${path}`),
    filesOnBranch: (branch = "main") => lines(git(site.remote, "ls-tree", "-r", "--name-only", branch)),
    head: (branch = "main") => git(site.remote, "rev-parse", branch),
    /** Pushes a commit as a colleague would, from a clone of their own. */
    pushElsewhere(changed, message) {
      const other = join(root, "elsewhere");
      if (!existsSync(other)) git(root, "clone", bare, other);
      git(other, "pull", "--ff-only");
      const commit = commitFiles(other, changed, message);
      git(other, "push");
      return commit;
    },
  };

  git(checkout, "init", "-b", "main");
  git(checkout, "config", "user.name", "Owner");
  git(checkout, "config", "user.email", "owner@example.com");
  site.setBuilders(builders);
  site.setConfig(config);
  site.setBacklog(backlog);
  if (!tracked) writeFiles(checkout, { ".git/info/exclude": "/BACKLOG.md\n" });
  commitFiles(checkout, { "README.md": "A project\n", ...files }, "Start");
  if (remote) {
    git(root, "init", "--bare", "-b", "main", bare);
    git(checkout, "remote", "add", "origin", bare);
    git(checkout, "push", "-u", "origin", "main");
  }
  return site;
}

/** Backlog lines for these ids; an entry may carry tags after its id. */
export const linesFor = (...entries) =>
  entries.map((entry) => `- [ ] Do ${entry.split(/\s/)[0]} id:${entry}\n`).join("");

/** Shell text that waits for a mark, as a builder or gate that takes its time. */
export const awaitMark = (name) => `while [ ! -e $MARKS/${name} ]; do sleep 0.02; done`;

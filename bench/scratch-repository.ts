import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { parse, stringify } from "yaml";
import { PROGRAM } from "../common/package-files.ts";
import { openForReading } from "../ledger/database.ts";
import { LedgerReader } from "../ledger/reader.ts";

/** A scratch repository with a bare remote, a home and a state folder of its own. */
export class ScratchRepository {
  readonly root = mkdtempSync(join(tmpdir(), "nightmill-bench-"));
  readonly checkout = join(this.root, "checkout");
  readonly remote = join(this.root, "remote.git");
  readonly bin = join(this.root, "bin");
  readonly home = join(this.root, "state");
  readonly env = {
    PATH: `${this.bin}:${process.env.PATH}`,
    HOME: join(this.root, "home"),
    NIGHTMILL_HOME: this.home,
    GIT_CONFIG_NOSYSTEM: "1",
  };

  /** `builder` is shell text that has the task's id in `$id`. It is named `claude`, for other tools to find. */
  constructor({
    files,
    backlog,
    builder,
    config,
  }: { files: number; backlog: string; builder: string; config: object }) {
    const write = (path: string, text: string) => {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
    };
    write(
      join(this.env.HOME, ".gitconfig"),
      "[user]\nname = Bench\nemail = bench@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n",
    );
    const findId = `id=\${NIGHTMILL_TASK:-$({ echo "$*"; cat; } | grep -o 'Write t[0-9]*' | head -n 1 | cut -c7-)}`;
    write(join(this.bin, "claude"), `#!/bin/sh\n${findId}\n${builder}\n`);
    for (let file = 0; file < files; file++)
      write(join(this.checkout, `src/m${file % 200}/f${file}.js`), `export const value = ${file};\n`);
    write(join(this.checkout, "BACKLOG.md"), backlog);
    write(
      join(this.checkout, "nightmill.yaml"),
      stringify({ agents: { scripted: { command: join(this.bin, "claude") } }, ...config }),
    );
    this.git(this.root, "init", "--bare", this.remote);
    const steps = [
      ["init"],
      ["add", "."],
      ["commit", "-m", "Start"],
      ["repack", "-ad"],
      ["remote", "add", "origin", this.remote],
      ["push", "-u", "origin", "main"],
    ];
    for (const step of steps) this.git(this.checkout, ...step);
  }

  /** Becomes a real project as it was at one commit, under its nightmill.yaml, with a reviewer that approves at once. */
  startFrom(source: string, commit: string, settings: object, backlog: string): void {
    const git = (...args: string[]) => this.git(this.checkout, ...args);
    const own = join(this.checkout, "nightmill.yaml");
    const { scripted } = parse(readFileSync(own, "utf8")).agents;
    const config = {
      ...parse(readFileSync(join(source, "nightmill.yaml"), "utf8")),
      agents: { scripted, approver: { command: `cat >/dev/null; echo '{"findings":[]}'`, vendor: "other" } },
      ...{ tiers: { T2: ["scripted"] }, review: { reviewers: ["approver"] }, backlog: "BACKLOG.md", branch: "main" },
    };
    git("fetch", "--tags", source, "HEAD");
    git("reset", "--hard", commit);
    writeFileSync(own, stringify({ ...config, commit: undefined, ...settings }));
    writeFileSync(join(this.checkout, "BACKLOG.md"), backlog);
    if (backlog) {
      git("add", "--force", "BACKLOG.md");
      git("commit", "-m", "Add the backlog");
    }
    git("push", "--force", "--tags", "origin", "HEAD:main");
    // The project's own tools need the real home folder.
    const author = { GIT_CONFIG_GLOBAL: join(this.env.HOME, ".gitconfig") };
    Object.assign(this.env, { ...process.env, ...author, PATH: this.env.PATH, NIGHTMILL_HOME: this.home });
  }

  git(cwd: string, ...args: string[]): string {
    return execFileSync("git", args, {
      cwd,
      env: this.env,
      encoding: "utf8",
      stdio: "pipe",
      maxBuffer: 2 ** 28,
    }).trimEnd();
  }

  spawn(program: string, ...args: string[]): ChildProcess {
    return spawn(program, args, { cwd: this.checkout, env: this.env, stdio: "ignore" });
  }

  nightmill(...args: string[]): ChildProcess {
    return this.spawn(process.execPath, PROGRAM, ...args);
  }

  readLedger<Result>(read: (ledger: LedgerReader) => Result): Result {
    const folder = readdirSync(this.home).find((name) => name.startsWith("checkout-")) ?? "none";
    const ledger = new LedgerReader(openForReading(join(this.home, folder, "ledger.db")));
    try {
      return read(ledger);
    } finally {
      ledger.close();
    }
  }
}

export async function time(start: () => ChildProcess): Promise<{ seconds: number; peakMb: number }> {
  const startedAt = performance.now();
  const child = start();
  let peakMb = 0;
  const sampler = setInterval(() => {
    peakMb = Math.max(peakMb, memoryMb(child.pid, "VmHWM"));
  }, 100);
  await once(child, "exit");
  clearInterval(sampler);
  return { seconds: (performance.now() - startedAt) / 1000, peakMb };
}

/** With `KEEP` set, the repository and its ledger stay, to be looked at. */
export async function withRepository<Result>(
  repo: ScratchRepository,
  use: (repo: ScratchRepository) => Promise<Result>,
): Promise<Result> {
  return use(repo).finally(() =>
    process.env.KEEP ? console.error(repo.root) : rmSync(repo.root, { recursive: true, force: true }),
  );
}

export const backlogOf = (count: number): string =>
  Array.from({ length: count }, (_, index) => `- [ ] Write t${index} id:t${index}\n`).join("");

/** A figure of /proc/<pid>/status in megabytes; 0 once the process has gone. */
export function memoryMb(pid: number | undefined, field: "VmHWM" | "VmRSS"): number {
  try {
    return Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}

export const median = (values: number[]): number =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
export const row = (...cells: (string | number)[]): string => `| ${cells.join(" | ")} |`;
export const heading = (...cells: string[]): string[] => [row(...cells), row(...cells.map(() => "---"))];

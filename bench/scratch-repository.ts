import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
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

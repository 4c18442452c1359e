import { once } from "node:events";
import { rmSync } from "node:fs";
import { backlogOf, heading, median, row, ScratchRepository } from "./scratch-repository.ts";

const COMMANDS = [
  "--version",
  "--help",
  "status",
  "backlog",
  "report",
  "stats",
  "show t1",
  "logs t1",
  "add Another task",
  "run --dry-run",
  "pause",
  "check",
];
const PROJECTS = [
  { name: "200 files, 20 lines", files: 200, lines: 20 },
  { name: "20,000 files, 10,000 lines", files: 20_000, lines: 10_000 },
];
const LANDED = 10;
const REPEATS = 5;

/** How long each command takes from start to exit, with no daemon, after a night in which ten tasks landed. */
export async function benchCommands(): Promise<string[]> {
  const columns: string[][] = [];
  for (const { files, lines } of PROJECTS) {
    // The other lines wait for the owner, so the night ends after ten.
    const backlog = backlogOf(lines).replace(/id:t(\d+)$/gm, (tag, number) =>
      number < LANDED ? tag : `${tag} #proposed`,
    );
    const repo = new ScratchRepository({ files, backlog, builder: 'touch "$id"', config: { gates: { test: "true" } } });
    await once(repo.nightmill("run", "--until-idle"), "exit");
    const time = async (start: (repeat: number) => ReturnType<ScratchRepository["spawn"]>): Promise<string> => {
      const times: number[] = [];
      for (let repeat = 0; repeat < REPEATS; repeat++) {
        const startedAt = performance.now();
        const child = start(repeat);
        if ((await once(child, "exit"))[0] !== 0) throw new Error(`${child.spawnargs.join(" ")} failed`);
        times.push(performance.now() - startedAt);
      }
      return `${Math.round(median(times))} ms`;
    };
    const column = [await time(() => repo.spawn(process.execPath, "-e", ""))];
    for (const command of COMMANDS) {
      column.push(
        await time((repeat) =>
          repo.nightmill(...command.split(" "), ...(command.startsWith("add") ? [String(repeat)] : [])),
        ),
      );
    }
    columns.push(column);
    rmSync(repo.root, { recursive: true, force: true });
  }
  const names = ["Node alone", ...COMMANDS.map((command) => `\`${command.replace(/ [^-].*/, "")}\``)];
  return [
    ...heading(`Median of ${REPEATS}`, ...PROJECTS.map(({ name }) => name)),
    ...names.map((name, index) => row(name, ...columns.map((column) => column[index] ?? ""))),
  ];
}

import { resolve } from "node:path";
import { parseTaskFile } from "../../../backlog/markdown/parse.ts";
import { readTaskFile } from "../../../backlog/markdown/task-file.ts";
import { type BacklogSnapshot, type BacklogTask, describeProblem, snapshotOf } from "../../../backlog/snapshot.ts";
import { UserError } from "../../../common/errors.ts";
import { plural } from "../../../common/format.ts";
import { findPaths } from "../../../config/paths.ts";
import { TIERS } from "../../../config/tiers.ts";
import { hasLanded } from "../../../ledger/records/task.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { colorize, oneLine, print, printJson } from "../../terminal/print.ts";
import { table, truncate } from "../../terminal/table.ts";

type Listing = Pick<BacklogSnapshot, "ranked" | "problems"> & { done: number };

export const run: CommandHandler = async ({ folder, args: [file], options }) => {
  const { ranked, problems, done } =
    file === undefined ? await listRepository(folder) : listFile(resolve(folder, file), file);
  problems.sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
  if (options.json) {
    printJson({ tasks: ranked.map(({ boxAt, contentHash, done, tracked, ...task }) => task), problems });
    return 0;
  }
  const rows = ranked.map((line) => [
    String(line.line),
    line.tier,
    oneLine(line.id),
    oneLine(`${truncate(line.title, 100)} ${formatTags(line)}`),
  ]);
  if (rows.length > 0) print(table([["LINE", "TIER", "ID", "TASK"], ...rows], "").join("\n"), "");
  if (problems.length > 0)
    print(problems.map((one) => colorize("yellow", oneLine(describeProblem(one)))).join("\n"), "");
  print(`${plural(ranked.length, "open task")}, ${done} done, ${plural(problems.length, "problem")}`);
  return 0;
};

function listFile(path: string, file: string): Listing {
  const text = readTaskFile(path);
  if (text === undefined) throw new UserError(`${path} does not exist. Name a Markdown task list.`);
  const backlog = snapshotOf([{ ...parseTaskFile(text), file, tracked: false }], TIERS, () => false);
  return { ...backlog, done: backlog.byId.size - backlog.ranked.length };
}

async function listRepository(folder: string): Promise<Listing> {
  const [{ withFacts }, { listBacklogProblems }] = await Promise.all([
    import("../../status/facts.ts"),
    import("../../status/status.ts"),
  ]);
  return withFacts(findPaths(folder), (facts) => {
    const ranked = facts.backlog.ranked.filter(({ id }) => !hasLanded(facts.records.task(id)));
    return { ranked, problems: listBacklogProblems(facts), done: facts.backlog.byId.size - ranked.length };
  });
}

function formatTags({
  priority,
  after,
  scope,
  checks,
  artifacts,
  run,
  verify,
  proposed,
  problem,
}: BacklogTask): string {
  const tags = [
    priority !== 5 && `p:${priority}`,
    after.length > 0 && `after:${after}`,
    scope.length > 0 && `scope:${scope}`,
    ...checks.map((check) => `check: ${check}`),
    ...artifacts.map((artifact) => `artifact: ${artifact}`),
    run && `run: ${run}`,
    verify && "#verify",
    proposed && "#proposed",
    problem && "not built: see below",
  ].filter(Boolean);
  return tags.length > 0 ? `[${tags.join("; ")}]` : "";
}

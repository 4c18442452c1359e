import { existsSync } from "node:fs";
import { resolve } from "node:path";
import {
  type BacklogProblem,
  type BacklogSnapshot,
  type BacklogTask,
  describeProblem,
  snapshotOf,
} from "../../../backlog/snapshot.ts";
import { sourceName } from "../../../backlog/task-file.ts";
import { UserError } from "../../../common/errors.ts";
import { listSome, plural } from "../../../common/format.ts";
import { findPaths } from "../../../config/paths.ts";
import { TIERS } from "../../../config/tiers.ts";
import { openSource, readFromDisk } from "../../../daemon/tasks/sources.ts";
import { hasLanded } from "../../../ledger/records/task.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { warnOfProtectedFiles } from "../../health/protected-lines.ts";
import { colorize, oneLine, print, printJson } from "../../terminal/print.ts";
import { table, truncate } from "../../terminal/table.ts";

/** A task of spec-kit may wait for a whole phase. */
const AFTER_SHOWN = 5;

type Listing = Pick<BacklogSnapshot, "ranked" | "problems"> & { done: number; warnings: BacklogProblem[] };

export const run: CommandHandler = async ({ folder, args: [file], options }) => {
  const { ranked, problems, warnings, done } =
    file === undefined ? await listRepository(folder) : await listFile(folder, file);
  for (const notes of [problems, warnings]) notes.sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
  if (options.json) {
    const tasks = ranked.map(
      ({ boxAt, contentHash, done, tracked, isTickedInPlace, idInFile, sectionText, goal, ...task }) => task,
    );
    printJson({ tasks, problems, warnings });
    return 0;
  }
  const rows = ranked.map((line) => [
    // In a folder, the start of its name says where a task is.
    oneLine(line.fileInFolder?.replace(/ - .*/, "") ?? String(line.line)),
    line.tier,
    oneLine(line.id),
    stepIndent(line) + oneLine(`${truncate(line.title, 100)} ${formatTags(line)}`),
  ]);
  if (rows.length > 0) print(table([["LINE", "TIER", "ID", "TASK"], ...rows], "").join("\n"), "");
  const notes = [...problems.map(describeProblem), ...warnings.map((one) => `Warning: ${describeProblem(one)}`)];
  if (notes.length > 0) print(notes.map((note) => colorize("yellow", oneLine(note))).join("\n"), "");
  const warned = warnings.length > 0 ? `, ${plural(warnings.length, "warning")}` : "";
  print(`${plural(ranked.length, "open task")}, ${done} done, ${plural(problems.length, "problem")}${warned}`);
  return 0;
};

async function listFile(folder: string, file: string): Promise<Listing> {
  const path = resolve(folder, file);
  if (!existsSync(path)) throw new UserError(`${path} does not exist. Name a task file, or a Backlog.md folder.`);
  const backlog = snapshotOf([await readFromDisk(openSource(folder, sourceName(file)))], TIERS, () => false);
  const warnings = await warnOfProtectedFiles(backlog.ranked);
  return { ...backlog, warnings, done: backlog.byId.size - backlog.ranked.length };
}

async function listRepository(folder: string): Promise<Listing> {
  const [{ withFacts }, { listBacklogProblems }] = await Promise.all([
    import("../../status/facts.ts"),
    import("../../status/status.ts"),
  ]);
  const paths = findPaths(folder);
  return withFacts(paths, async (facts) => {
    const ranked = facts.backlog.ranked.filter(({ id }) => !hasLanded(facts.records.task(id)));
    const warnings = await warnOfProtectedFiles(ranked, { checkout: paths.checkout, config: facts.config });
    return { ranked, problems: listBacklogProblems(facts), warnings, done: facts.backlog.byId.size - ranked.length };
  });
}

const stepIndent = ({ stepOf, goal }: BacklogTask): string => (stepOf ? (stepOf === goal?.id ? "- " : "  - ") : "");

function formatTags({
  priority,
  after,
  scope,
  checks,
  artifacts,
  run,
  verify,
  proposed,
  plan,
  steps = [],
  problem,
}: BacklogTask): string {
  const waitsFor = after.filter((id) => !steps.includes(id));
  const tags = [
    priority !== 5 && `p:${priority}`,
    waitsFor.length > 0 && `after:${waitsFor.length > AFTER_SHOWN ? listSome(waitsFor, AFTER_SHOWN) : waitsFor}`,
    scope.length > 0 && `scope:${scope}`,
    ...checks.map((check) => `check: ${check}`),
    ...artifacts.map((artifact) => `artifact: ${artifact}`),
    run && `run: ${run}`,
    steps.length > 0 ? plural(steps.length, "step") : plan && "#plan",
    verify && steps.length === 0 && "#verify",
    proposed && "#proposed",
    problem && "not built: see below",
  ].filter(Boolean);
  return tags.length > 0 ? `[${tags.join("; ")}]` : "";
}

import { resolve } from "node:path";
import { readQueueText } from "../../backlog/queue-file.ts";
import { findPlaces } from "../../config/places.ts";
import { TIERS } from "../../config/tiers.ts";
import { UserError } from "../../config/user-error.ts";
import { plural } from "../../config/words.ts";
import { type Line, problemInWords, type Wanted, wantedOf } from "../../daemon/wanted/wanted.ts";
import { hasLanded } from "../../ledger/task-record.ts";
import type { Command } from "../invocation.ts";
import { clip, table } from "../table.ts";
import { oneLine, paint, print, printJson } from "../terminal.ts";

type Listing = Pick<Wanted, "ranked" | "problems"> & { done: number };

export const run: Command = async ({ folder, args: [file], options }) => {
  const { ranked, problems, done } =
    file === undefined ? await ofRepository(folder) : ofFile(resolve(folder, file), file);
  problems.sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
  if (options.json) {
    printJson({ tasks: ranked.map(({ boxAt, wording, done, tracked, ...task }) => task), problems });
    return 0;
  }
  const rows = ranked.map((line) => [
    String(line.line),
    line.tier,
    oneLine(line.id),
    oneLine(`${clip(line.title, 100)} ${tagsOf(line)}`),
  ]);
  if (rows.length > 0) print(table([["LINE", "TIER", "ID", "TASK"], ...rows], "").join("\n"), "");
  if (problems.length > 0) print(problems.map((one) => paint("yellow", oneLine(problemInWords(one)))).join("\n"), "");
  print(`${plural(ranked.length, "open task")}, ${done} done, ${plural(problems.length, "problem")}`);
  return 0;
};

function ofFile(path: string, file: string): Listing {
  const text = readQueueText(path);
  if (text === undefined) throw new UserError(`${path} does not exist. Name a Markdown task list.`);
  const wanted = wantedOf([{ file, text }], TIERS, () => false);
  return { ...wanted, done: wanted.byId.size - wanted.ranked.length };
}

async function ofRepository(folder: string): Promise<Listing> {
  const [{ withFacts }, { problemsOf }] = await Promise.all([import("../facts.ts"), import("../status.ts")]);
  return withFacts(findPlaces(folder), (facts) => {
    const ranked = facts.wanted.ranked.filter(({ id }) => !hasLanded(facts.records.task(id)));
    return { ranked, problems: problemsOf(facts), done: facts.wanted.byId.size - ranked.length };
  });
}

function tagsOf({ priority, after, scope, checks, artifacts, run, verify, proposed, problem }: Line): string {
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

import { digest } from "../../common/digest.ts";
import type { Agent, Config } from "../../config/config.ts";
import type { Reading } from "../../ledger/events/task.ts";
import { depthOf } from "./depth.ts";
import type { ReviewRequest } from "./request.ts";

/** What a reviewer has read already, so that a later round can leave it out. */
export interface Since {
  reviewer: Agent;
  reading: Reading;
  /** The change as it was read, moved onto the present base. What has landed meanwhile is thus not in the way. */
  tree: string;
  /** The files that it touched. */
  paths: Set<string>;
  /** The files that are to be read from the base again: they were not shown, or they did not move cleanly. */
  unread: Set<string>;
}

/** What a reading rests on. It is worth nothing to a round that rests on anything else. */
function termsOf({ task, proof }: ReviewRequest, reviewer: Agent, { review }: Config): string[] {
  const { name, cli, command, model } = reviewer;
  return [
    digest(
      task.title,
      task.details,
      task.scope,
      task.checks,
      task.artifacts,
      [name, cli, command, model],
      review.finders,
    ),
    ...[...(proof?.broken ?? []), ...(proof?.missing ?? [])].map((test) => digest(test)),
  ];
}

export function recordReading(
  request: ReviewRequest,
  config: Config,
  { reviewer, unshown, raised }: Pick<Reading, "unshown" | "raised"> & { reviewer: Agent },
): Reading {
  const { base, commit } = request;
  return {
    work: { base, commit },
    depth: depthOf(request),
    terms: termsOf(request, reviewer, config),
    unshown,
    raised,
  };
}

/** Returns `undefined` if the whole change has to be read. `deciding` are the agents that may approve it now. */
export async function findSince(request: ReviewRequest, deciding: Agent[], config: Config): Promise<Since | undefined> {
  const { objects, base, commit, earlier, replay } = request;
  const reading = earlier?.reading;
  const reviewer = deciding.find(({ name }) => name === earlier?.reviewer);
  if (!reading || !reviewer || !replay) return undefined;
  const depth = depthOf(request);
  if (reading.depth !== depth && reading.depth !== "full") return undefined;
  // Whether a blocked change now does its task can only be told from its whole diff.
  if (depth === "brief" && earlier.open.length > 0) return undefined;
  if (!termsOf(request, reviewer, config).every((term) => reading.terms.includes(term))) return undefined;
  if (!(await objects.info(reading.work.commit))) return undefined;

  const { tree, conflicts } = await replay(reading.work, base);
  const pathsBetween = async (from: string, to: string): Promise<Set<string>> =>
    new Set((await objects.changes(from, to)).map(({ path }) => path));
  const changed = await pathsBetween(base, commit);
  // A conflict anywhere else means that work was dropped or renamed, which no file's diff would show.
  if (!conflicts.every((path) => changed.has(path))) return undefined;
  const paths = await pathsBetween(base, tree);
  const named = await pathsBetween(reading.work.base, reading.work.commit);
  // git follows a file that was renamed meanwhile, perhaps into a zone, and perhaps one that was never shown.
  const renamed = [...paths].filter((path) => !named.has(path));
  return { reviewer, reading, tree, paths, unread: new Set([...reading.unshown, ...conflicts, ...renamed]) };
}

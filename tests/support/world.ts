// Builds what the planner sees from a backlog's text and a list of events.
import { stringify } from "yaml";
import { parseTaskFile } from "../../backlog/markdown/parse.ts";
import { snapshotOf } from "../../backlog/snapshot.ts";
import { parseConfig } from "../../config/load.ts";
import { factsOf, worldAtStart } from "../../daemon/plan/world.ts";
import { rulesDigest } from "../../gates/contract/rules-digest.ts";
import { hasLanded } from "../../ledger/records/task.ts";
import { baseGreen, HEAD, headMoved, NOW, recordsOf } from "./events.ts";

/**
 * By default the base is green, the remote was just asked, and nothing runs. `tasks` are ids, each with any tags.
 * In the events, "current" stands for the content hash of the task's line, or the digest of the config's rules.
 */
export function worldOf({ tasks = [], events = [], base = [baseGreen], config: settings, ...overrides } = {}) {
  const config = parseConfig(stringify({ lanes: 2, gates: { test: "true" }, ...settings }));
  const text = tasks.map((entry) => `- [ ] Do ${entry.split(/\s/)[0]} id:${entry}\n`).join("");
  const read = (isLanded) =>
    snapshotOf([{ ...parseTaskFile(text), file: "BACKLOG.md", tracked: false }], config.rank, isLanded);
  const lines = read(() => false).byId;
  const current = events.flat(Number.POSITIVE_INFINITY).map((event) => ({
    ...event,
    ...(event.wording === "current" && { wording: lines.get(event.task)?.contentHash ?? event.task }),
    ...(event.rules === "current" && { rules: rulesDigest(config) }),
  }));
  const records = recordsOf(headMoved, { kind: "state.pruned" }, base, current);
  const backlog = read((id) => hasLanded(records.task(id)));
  return {
    ...worldAtStart(factsOf(config, backlog, records, overrides.now ?? NOW), HEAD),
    batchSize: 64,
    ...overrides,
  };
}

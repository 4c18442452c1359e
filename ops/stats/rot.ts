import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import PQueue from "p-queue";
import { DAY_MS } from "../../common/duration.ts";
import type { Paths } from "../../config/paths.ts";
import { taskFiles } from "../../daemon/tasks/sources.ts";
import type { Period } from "../../ledger/queries/period.ts";
import { computeRate, type Rate, SAMPLE_MIN } from "../../ledger/queries/rate.ts";
import {
  type AgedLanding,
  countBuiltLandings,
  headAfter,
  queryRevertFigures,
  type RotDimensions,
  sampleLandings,
} from "../../ledger/queries/rot.ts";
import type { LedgerFacts } from "../status/facts.ts";
import type { LineCounts } from "./rewritten-lines.ts";

export interface Rewritten {
  /** The landings that were old enough and were measured, and the lines that they added. */
  landings: number;
  lines: number;
  rewritten: number;
  share: number | null;
  tooFew: boolean;
}

export interface RotGroup {
  by: "all" | keyof RotDimensions;
  group: string;
  reverted: Rate;
  byHand: number;
  rolledBack: number;
  within7Days: Rewritten;
  within30Days: Rewritten;
}

export interface Rot {
  groups: RotGroup[];
  /** Where `measured` is less than `oldEnough`, the shares of rewritten lines are of a sample. */
  coverage: { days: number; oldEnough: number; measured: number }[];
}

const HORIZONS = [7, 30] as const;
/** Without --exact, measuring stops after this long. Results are cached, so each call measures more. */
const BUDGET_MS = 500;
/** simple-git waits 50 ms after a diff that is empty, so most of these are only waiting. */
const CONCURRENCY = 8;
const SAMPLE_MAX = 200;

type Measured = AgedLanding & { days: number; counts: LineCounts };
/** By horizon and commit. */
type Cache = Record<number, Record<string, LineCounts>>;

export async function computeRot(facts: LedgerFacts, paths: Paths, period: Period, isExact: boolean): Promise<Rot> {
  const { records, now } = facts;
  const agedBy = (days: number): Period => ({ ...period, to: Math.min(period.to, now - days * DAY_MS) });
  const measured = await measure(facts, paths, agedBy, isExact);
  const reverts = queryRevertFigures(records, period);
  const groupOf = (by: RotGroup["by"], group: string): RotGroup => {
    const isOwn = (dimensions: RotDimensions): boolean => by === "all" || dimensions[by] === group;
    const sum = (key: "landings" | "reverted" | "byHand" | "rolledBack"): number =>
      reverts.filter(isOwn).reduce((all, revert) => all + revert[key], 0);
    const within = (days: number): Rewritten => sumRewritten(measured.filter((one) => one.days === days && isOwn(one)));
    const undone = {
      reverted: computeRate(sum("reverted"), sum("landings")),
      byHand: sum("byHand"),
      rolledBack: sum("rolledBack"),
    };
    return { by, group, ...undone, within7Days: within(7), within30Days: within(30) };
  };
  const splits = (["tier", "model", "review"] as const).flatMap((by) =>
    [...new Set(reverts.map((revert) => revert[by]))].sort().map((group) => groupOf(by, group)),
  );
  return {
    groups: reverts.length > 0 ? [groupOf("all", "all"), ...splits] : [],
    coverage: HORIZONS.map((days) => ({
      days,
      oldEnough: countBuiltLandings(records, agedBy(days)),
      measured: measured.filter((one) => one.days === days).length,
    })),
  };
}

function sumRewritten(measured: Measured[]): Rewritten {
  const [lines, rewritten] = ([0, 1] as const).map((at) =>
    measured.reduce((sum, { counts }) => sum + counts[at], 0),
  ) as LineCounts;
  const landings = measured.length;
  return { landings, lines, rewritten, share: lines > 0 ? rewritten / lines : null, tooFew: landings < SAMPLE_MIN };
}

async function measure(
  { records, config, now }: LedgerFacts,
  paths: Paths,
  agedBy: (days: number) => Period,
  isExact: boolean,
): Promise<Measured[]> {
  const file = join(paths.state, "rewritten-lines.json");
  const cache = readCache(file);
  const sampled = HORIZONS.flatMap((days) =>
    sampleLandings(records, agedBy(days), Object.keys(cache[days] ?? {}), isExact ? -1 : SAMPLE_MAX).map((landing) => ({
      ...landing,
      days,
      counts: cache[days]?.[landing.commit],
    })),
  );
  const { head } = records.factory;
  const unmeasured = sampled.filter(({ counts }) => !counts).sort((a, b) => (a.commit < b.commit ? -1 : 1));
  if (unmeasured.length > 0 && head && existsSync(paths.clone)) {
    const [{ porcelain }, { countRewrittenLines }] = await Promise.all([
      import("../../lanes/git/porcelain.ts"),
      import("./rewritten-lines.ts"),
    ]);
    const ignored = taskFiles(config);
    const jobs = unmeasured.map((landing, rank) => async () => {
      if (!isExact && rank >= CONCURRENCY && Date.now() > now + BUDGET_MS) return;
      const { commit, days } = landing;
      const time = landing.at + days * DAY_MS;
      const later = headAfter(records, time);
      // A commit that git no longer has stays unmeasured, and the coverage shows that.
      landing.counts = await countRewrittenLines(porcelain(paths.clone), {
        commit,
        later: later ?? head,
        time,
        ignored,
      }).catch(() => undefined);
      // Until the factory has seen a later head, commits from before that time may still turn up.
      if (later && landing.counts) cache[days] = Object.assign(cache[days] ?? {}, { [commit]: landing.counts });
    });
    await new PQueue({ concurrency: CONCURRENCY }).addAll(jobs);
    writeCache(file, cache);
  }
  return sampled.flatMap(({ counts, ...landing }) => (counts ? [{ ...landing, counts }] : []));
}

function readCache(file: string): Cache {
  try {
    return JSON.parse(readFileSync(file, "utf8"));
  } catch {
    // A missing or damaged cache is rebuilt from git.
    return {};
  }
}

function writeCache(file: string, cache: Cache): void {
  try {
    writeFileSync(file, JSON.stringify(cache));
  } catch {
    // On a full disk the statistics are still right, and only slower the next time.
  }
}

import { basename } from "node:path";
import type { Paths } from "../../config/paths.ts";
import { isOpenAgain, type TaskStatus } from "../../daemon/plan/task-status.ts";
import type { Event } from "../../ledger/events/event.ts";
import { type AgentError, queryAgentErrors } from "../../ledger/queries/agent-errors.ts";
import { type BuilderRuns, queryBuilderRuns } from "../../ledger/queries/builder-runs.ts";
import {
  type FlakyGate,
  type LeftOutPath,
  queryAudits,
  queryFlakyGates,
  queryLeftOut,
} from "../../ledger/queries/caveats.ts";
import {
  countVerifiedTasks,
  type Landing,
  type LandingTime,
  queryLandingTime,
  queryLatestLandings,
} from "../../ledger/queries/landings.ts";
import { type LaneTime, queryLaneTime } from "../../ledger/queries/lane-time.ts";
import { withOpenRuns } from "../../ledger/queries/open-runs.ts";
import { clampToLedger, findLastNight, firstEventAt, type Period } from "../../ledger/queries/period.ts";
import { type Cost, querySpend, type Spend, totalCost } from "../../ledger/queries/spend.ts";
import { changesTestedBehaviour, type Evidence, evidenceOf } from "../../ledger/records/evidence.ts";
import { isAuditOwed } from "../../ledger/records/factory.ts";
import { hasBuilder, landingOf } from "../../ledger/records/task.ts";
import { type PeriodOptions, resolvePeriod } from "../cli/period.ts";
import { listQuestionViews, type QuestionView } from "../research/questions.ts";
import type { LedgerFacts } from "../status/facts.ts";
import { type PoolStatus, readStatus, type Status } from "../status/status.ts";
import { type ActionItem, listActionItems } from "./action-items.ts";

export interface ReportedLanding extends Landing {
  /** Null if no deploy is configured, or the task changed nothing. */
  deployed: boolean | null;
  /** Its line is unticked although it landed. It is not built again. */
  openAgain: boolean;
  /** For a step, the line that it serves. */
  stepOf: string | null;
  evidence: Evidence;
  /** What the builder said of it. */
  summary: string | null;
  /** It broke or removed tests of the base, and was approved. */
  changedTests: boolean;
  /** The config names no reviewer, so another model of a builder's CLI reviewed it. */
  standIn: boolean;
  /** What running the tests left in doubt. */
  doubts: string[];
}

/** Docs need no proof, and the owner's own commits are not judged. */
export const lacksProof = ({ evidence, origin, size, doubts }: ReportedLanding): boolean =>
  evidence === "unproven" &&
  hasBuilder({ origin }) &&
  (doubts.length > 0 || size?.substance === "code" || size?.substance === "tests");

export interface Report {
  project: string;
  branch: string | null;
  period: Period;
  /** False for a ledger with nothing in it. */
  hasRun: boolean;
  daemon: Status["daemon"];
  needsYou: ActionItem[];
  counts: { needsYou: number; landed: number; verified: number; waiting: number };
  landed: ReportedLanding[];
  waiting: TaskStatus[];
  audits: Event<"audit.finished">[];
  /** Work has landed on reused files since the last audit. */
  isAuditOwed: boolean;
  flaky: FlakyGate[];
  leftOut: LeftOutPath[];
  agentErrors: AgentError[];
  /** The research questions that are open, or were closed in the period. */
  questions: QuestionView[];
  spend: { total: Cost; byModel: Spend[] };
  pools: (PoolStatus & Cost)[];
  builderRuns: BuilderRuns;
  laneTime: LaneTime;
  landingTime: LandingTime;
}

const LANDINGS_MAX = 1000;
const TO_DO: TaskStatus["state"][] = ["planning", "building", "checking", "reviewing", "queued", "waiting", "ready"];

export const resolveReportPeriod = ({ records, now }: LedgerFacts, options: PeriodOptions): Period =>
  resolvePeriod(options, now, (to) => findLastNight(records, to).from);

/** What happened in the period, and where things stand now. */
export async function buildReport(facts: LedgerFacts, paths: Paths, period: Period): Promise<Report> {
  const { records, backlog, config } = facts;
  const status = await readStatus(facts, paths);
  const questions = listQuestionViews(facts, status.daemon.running).filter(
    ({ stage, updatedAt }) => (stage !== "closed" && stage !== "withdrawn") || (updatedAt ?? 0) >= period.from,
  );
  const needsYou = listActionItems(status, questions, facts);
  const asked = new Set(needsYou.map(({ task }) => task));
  const waiting = TO_DO.flatMap((state) => status.tasks.filter((task) => task.state === state && !asked.has(task.id)));
  const laneTime = queryLaneTime(records, period.from, period.to, status.daemon.running);
  const landingTime = queryLandingTime(records, period);
  const byModel = withOpenRuns(querySpend(records, period), records, period);
  const { deploys } = records.factory;
  return {
    project: basename(paths.checkout),
    branch: status.branch,
    period: clampToLedger(records, period),
    hasRun: firstEventAt(records) !== undefined,
    daemon: status.daemon,
    needsYou,
    counts: {
      needsYou: needsYou.length,
      landed: landingTime.landings,
      verified: countVerifiedTasks(records, period),
      waiting: waiting.length,
    },
    landed: queryLatestLandings(records, period, LANDINGS_MAX).map((landing) => {
      const line = backlog.byId.get(landing.task);
      const latest = records.task(landing.task);
      // A task that was reverted and built again has only its latest record.
      const record = landingOf(latest)?.commit === landing.commit ? latest : undefined;
      return {
        ...landing,
        evidence: record ? evidenceOf(record) : landing.reviewer ? "reviewed" : "unproven",
        stepOf: line?.stepOf ?? latest?.stepOf?.id ?? null,
        summary: record?.summary ?? null,
        doubts: record?.proof?.doubts ?? [],
        changedTests: changesTestedBehaviour(record?.proof),
        standIn: record?.review?.isStandIn === true && record.review.approvedBy !== undefined,
        deployed: config.deploy && !landing.verified ? landing.seq <= deploys.upTo : null,
        openAgain: line?.done === false && isOpenAgain(line, latest),
      };
    }),
    waiting,
    audits: queryAudits(records, period),
    isAuditOwed: isAuditOwed(records.factory),
    flaky: queryFlakyGates(records, period),
    leftOut: queryLeftOut(records, period),
    agentErrors: queryAgentErrors(records, period),
    questions,
    spend: { total: totalCost(byModel), byModel },
    pools: status.pools.map((pool) => ({
      ...pool,
      ...totalCost(byModel.filter((spend) => spend.pool === pool.name)),
      laneTimeLostMs: laneTime.lostByPool[pool.name] ?? 0,
    })),
    builderRuns: queryBuilderRuns(records, period),
    laneTime,
    landingTime,
  };
}

import { plural } from "../../common/format.ts";
import type { BuilderRuns, ExtraRunCause } from "../../ledger/queries/builder-runs.ts";

const CAUSES: Record<ExtraRunCause, string> = {
  gate: "red gate",
  contract: "broken contract",
  review: "blocked in review",
  conflict: "conflict",
  partial: "partly done",
  question: "answered question",
  retry: "your retry",
  job: "resumed after a job",
  reworded: "reworded line",
  agent: "agent's fault",
  quota: "out of quota",
  interrupted: "stop, crash or machine's fault",
  other: "other",
  verified: "nothing to change",
  "not-landed": "tasks that have not landed",
};

export const summarizeBuilderRuns = ({ runs, landings, perLanding }: BuilderRuns): string =>
  `${plural(runs, "run")} for ${plural(landings, "landing")}${perLanding === null ? "" : `, ${perLanding.toFixed(2)} per landing`}`;

/** The parts add up to all the runs. */
export const splitBuilderRuns = ({ landings, extra }: BuilderRuns): [label: string, runs: number][] => [
  ...(landings > 0 ? [["first run", landings] as [string, number]] : []),
  ...extra.map(({ cause, runs }): [string, number] => [CAUSES[cause], runs]),
];

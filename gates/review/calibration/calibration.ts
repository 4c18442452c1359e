import type { Agent } from "../../../config/config.ts";
import type { Finding } from "../finders.ts";
import type { Remark, ReviewContext } from "../request.ts";
import { type Disagreement, findDisagreements } from "./judge.ts";
import type { StagedCase } from "./repository.ts";
import { type ReviewSize, recommend, type Score, score } from "./score.ts";
import { type CalibrationPlan, runTrial, type Trial } from "./trial.ts";

type Counted<Item> = Item & { case: string; times: number };

export interface Calibration {
  reviewer: string;
  /** The repeats that were scored, and why the others were not. */
  repeats: number;
  errors: string[];
  scores: Score[];
  recommended: ReviewSize | null;
  /** Defects that no finder reported, and in how many repeats. */
  missed: Counted<{ id: string }>[];
  controlFindings: Counted<Remark & Pick<Finding, "severity">>[];
  disagreements: Counted<Disagreement>[];
}

export async function calibrate(
  reviewer: Agent,
  { staged, plan, context }: { staged: StagedCase[]; plan: CalibrationPlan; context: ReviewContext },
  onTrial: (name: string, repeat: number) => void,
): Promise<Calibration> {
  const repeats: Trial[][] = [];
  const errors: string[] = [];
  for (let repeat = 1; repeat <= plan.repeats && !context.signal?.aborted; repeat++) {
    const trials: Trial[] = [];
    for (const one of staged) {
      onTrial(one.testCase.name, repeat);
      const trial = await runTrial(one, reviewer, plan, context);
      if (typeof trial === "string") {
        errors.push(`Repeat ${repeat}, ${one.testCase.name}: ${trial}`);
        break;
      }
      trials.push(trial);
    }
    if (trials.length === staged.length) repeats.push(trials);
    if (context.waitFor(reviewer) || context.waitFor(plan.judge)) break;
  }

  const scores: Score[] = [];
  for (let finders = 1; repeats.length > 0 && finders <= plan.finders; finders++) {
    for (let skeptics = 0; skeptics <= plan.skeptics; skeptics++) scores.push(score(repeats, { finders, skeptics }));
  }
  const best = recommend(scores);
  const trials = repeats.flat();
  return {
    ...{ reviewer: reviewer.name, repeats: repeats.length, errors, scores },
    recommended: best ? { finders: best.finders, skeptics: best.skeptics } : null,
    missed: countAcrossTrials(trials, ({ testCase, matched }) => {
      const found = new Set([...matched.values()].flat());
      return testCase.defects.filter(({ id }) => !found.has(id)).map(({ id }) => ({ id }));
    }),
    controlFindings: countAcrossTrials(trials, ({ control }) =>
      control.finderResults
        .flatMap((result) => result.findings)
        .map(({ severity, file, line, claim }) => ({ severity, file, line, claim })),
    ),
    disagreements: countAcrossTrials(trials, ({ testCase, matched }) => findDisagreements(matched, testCase.defects)),
  };
}

function countAcrossTrials<Item>(trials: Trial[], itemsOf: (trial: Trial) => Item[]): Counted<Item>[] {
  const counts = new Map<string, Counted<Item>>();
  for (const trial of trials) {
    for (const item of itemsOf(trial)) {
      const key = JSON.stringify([trial.testCase.name, item]);
      counts.set(key, { case: trial.testCase.name, ...item, times: (counts.get(key)?.times ?? 0) + 1 });
    }
  }
  return [...counts.values()];
}

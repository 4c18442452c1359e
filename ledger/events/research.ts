/** The rule by which a question is decided, fixed before any data is read. Its keys are those of the file. */
export interface Preregistration {
  hypothesis: string;
  metric: string;
  direction: "increase" | "decrease";
  /** In the metric's unit, and above zero whatever the direction. */
  smallest_effect: number;
  alpha: number;
  power: number;
  checks: Record<string, { passes_if: string; otherwise: string }>;
}

/** What an analysis printed. `null` stands for whatever was missing or no finite number. */
export interface Measurement {
  estimate: number | null;
  se: number | null;
  n: number | null;
  df?: number | null;
  checks: Record<string, boolean>;
}

/** One job that could read the data. It has no outcome until it ends, and never gets one if the daemon is killed. */
export interface DataRun {
  /** From 1, over all of a question's rounds. */
  number: number;
  task: string;
  command: string;
  commit: string;
  startedAt: number;
  outcome?: "passed" | "failed" | "cut-short";
  measurement?: Measurement;
}

export const RESULT_CLASSES = ["SUPPORTED", "KILL", "NULL", "INCONCLUSIVE"] as const;
export type ResultClass = (typeof RESULT_CLASSES)[number];

export interface Classification {
  /** Absent for a degenerate result, which is a suspected bug. */
  class?: ResultClass;
  explanation: string;
  interval?: { low: number; high: number; level: number };
  requiredN?: number;
}

export const VERDICTS = ["confirm", "reopen", "revise", "drop"] as const;

export interface ResearchVerdict {
  verdict: (typeof VERDICTS)[number];
  /** The round that it closes, or that it opens. */
  round: number;
  /** The class that was confirmed. */
  class?: ResultClass;
  note?: string;
}

export type ResearchEvent = { question: string } & (
  | { kind: "research.started"; round: number }
  | { kind: "research.registered"; rule: Preregistration; hash: string; commit: string }
  /** What landed as the preregistration is none. */
  | { kind: "research.refused"; reason: string }
  | { kind: "research.run"; run: DataRun }
  | { kind: "research.classified"; round: number; run: number; result: Classification }
  | ({ kind: "research.judged" } & ResearchVerdict)
);

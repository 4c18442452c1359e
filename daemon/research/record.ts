import type { Event } from "../../ledger/events/event.ts";
import type {
  Classification,
  DataRun,
  Preregistration,
  ResearchEvent,
  ResearchVerdict,
} from "../../ledger/events/research.ts";
import type { LedgerReader } from "../../ledger/reader.ts";

type Kind = ResearchEvent["kind"];

/** A question's events, folded. */
export interface QuestionRecord {
  /** Each reopening starts another. */
  round: number;
  /** The last round that asked for the analysis to be written, and what the owner wanted changed. */
  analysis: { round: number; note?: string };
  /** The rounds in which a model began to work. */
  starts: { round: number; at: number }[];
  registered?: { rule: Preregistration; hash: string; commit: string };
  refusal?: string;
  runs: DataRun[];
  /** Of the present round. */
  result?: Classification & { run: number };
  verdict?: ResearchVerdict & { at: number };
  updatedAt?: number;
}

export const NEW_QUESTION: QuestionRecord = { round: 1, analysis: { round: 1 }, starts: [], runs: [] };

const KINDS: Kind[] = [
  "research.started",
  "research.registered",
  "research.refused",
  "research.run",
  "research.classified",
  "research.judged",
];

export const closes = (verdict?: ResearchVerdict): boolean =>
  verdict?.verdict === "confirm" || verdict?.verdict === "drop";
export const kills = (verdict?: ResearchVerdict): boolean => verdict?.verdict === "confirm" && verdict.class === "KILL";

/** There are a few events for each question, so they are folded when asked for. */
export function readQuestionRecords(ledger: LedgerReader): Map<string, QuestionRecord> {
  const sql = "SELECT * FROM events WHERE kind IN (SELECT value FROM json_each(?)) ORDER BY seq";
  const records = new Map<string, QuestionRecord>();
  for (const event of ledger.events<Kind>(sql, JSON.stringify(KINDS))) {
    const record = records.get(event.question) ?? NEW_QUESTION;
    records.set(event.question, { ...record, ...changeOf(record, event), updatedAt: event.at });
  }
  return records;
}

function changeOf(record: QuestionRecord, event: Event<Kind>): Partial<QuestionRecord> {
  switch (event.kind) {
    case "research.started":
      return { starts: [...record.starts, { round: event.round, at: event.at }] };
    case "research.registered": {
      const { rule, hash, commit } = event;
      return { registered: record.registered ?? { rule, hash, commit } };
    }
    case "research.refused":
      return { refusal: event.reason };
    case "research.run":
      return { runs: [...record.runs.filter(({ number }) => number !== event.run.number), event.run] };
    case "research.classified":
      return event.round < record.round ? {} : { round: event.round, result: { ...event.result, run: event.run } };
    case "research.judged": {
      if (kills(record.verdict)) return {};
      const { verdict, round, note, at } = event;
      return {
        verdict: { verdict, round, class: event.class, note, at },
        ...(round > record.round && { round, result: undefined }),
        ...(verdict === "revise" && { analysis: { round, note } }),
      };
    }
  }
}

import { existsSync } from "node:fs";
import { join } from "node:path";
import { tickInPlace } from "../../backlog/markdown/tick.ts";
import type { BacklogSnapshot } from "../../backlog/snapshot.ts";
import { RESEARCH_FILE } from "../../backlog/task.ts";
import { didYouMean, Failure, UserError } from "../../common/errors.ts";
import { inOneLine } from "../../common/phrases.ts";
import { type ResearchVerdict, VERDICTS } from "../../ledger/events/research.ts";
import type { Ruling } from "../control/decide.ts";
import type { Decision } from "../control/requests.ts";
import { findQuestion } from "../tasks/resolve.ts";
import { reopenedBy } from "./proposals.ts";
import { type ResearchQuestion, verdictOn } from "./questions.ts";
import { closes, kills } from "./record.ts";
import { logVerdict } from "./verdict-log.ts";

const NOTE_CHARACTERS = 2000;

/** What the owner's verdict comes to. Nothing else closes a question, or opens it again. */
export function judge(decision: Extract<Decision, { kind: "verdict" }>, wanted: BacklogSnapshot): Ruling {
  const word = VERDICTS.find((one) => one === decision.verdict);
  if (!word) {
    const hint = didYouMean(decision.verdict, VERDICTS);
    throw new UserError(`"${decision.verdict}" is not a verdict.${hint} Use one of: ${VERDICTS.join(", ")}.`);
  }
  const note = inOneLine(decision.note ?? "") || undefined;
  if (note && note.length > NOTE_CHARACTERS)
    throw new UserError(`The note is past the limit of ${NOTE_CHARACTERS} characters. Make it shorter.`);
  const question = findQuestion(decision.question, wanted);
  const { id } = question.line;
  if (kills(verdictOn(question))) throw new Failure(`${id} is a confirmed KILL, which is final. It is never reopened.`);
  const { text, ...ruled } = word === "confirm" || word === "drop" ? closing(question, word) : opening(question, word);
  const verdict: ResearchVerdict = { ...ruled, verdict: word, note };
  // A NULL or an INCONCLUSIVE may well be taken up again, so its box stays open.
  const isFinal = word === "drop" || verdict.class === "KILL" || verdict.class === "SUPPORTED";
  const answered = closes(verdict) && !isFinal ? [] : wanted.ranked.filter((line) => reopenedBy(line) === id);
  return {
    event: { kind: "research.judged", question: id, ...verdict },
    text,
    needsDaemon: !closes(verdict),
    patch(checkout) {
      const file = join(checkout, RESEARCH_FILE);
      if (!existsSync(file)) throw new Failure(`${RESEARCH_FILE} is only on the branch so far. First run: git pull`);
      if (isFinal) tickInPlace(file, [id]);
      logVerdict(file, id, verdict);
      for (const line of answered) if (!line.tracked) tickInPlace(join(checkout, line.file), [line.id]);
    },
  };
}

type Ruled = Pick<ResearchVerdict, "round" | "class"> & { text: string };

function closing(question: ResearchQuestion, word: "confirm" | "drop"): Ruled {
  const { id } = question.line;
  const { round, result } = question.record;
  if (closes(verdictOn(question))) throw new Failure(`${id} is closed already.`);
  if (word === "drop") return { round, text: `Dropped ${id}. Its runs stay on record.` };
  if (!result) throw new Failure(`${id} has no result to confirm yet. See: nightmill verdict ${id}`);
  if (!result.class)
    throw new Failure(
      `${id} has a suspected bug, and no class to confirm. Once it is mended: nightmill verdict ${id} reopen`,
    );
  const text = `Closed ${id} as ${result.class}.${result.class === "KILL" ? " It is never reopened." : ""}`;
  return { round, class: result.class, text };
}

function opening(question: ResearchQuestion, word: "reopen" | "revise"): Ruled {
  const { id, line, done } = question.line;
  const { round, result, registered } = question.record;
  if (done) throw new Failure(`${id} is ticked. Open its box at ${RESEARCH_FILE}:${line}, and give the verdict again.`);
  // An analysis that crashes has no result, and is revised all the same.
  const isAtRest = word === "revise" ? registered : result || closes(verdictOn(question));
  if (!isAtRest) throw new Failure(`${id} has not come far enough for that. See: nightmill verdict ${id}`);
  const what = word === "revise" ? "Its analysis will be revised and run" : "It will be measured again";
  return { round: round + 1, text: `Reopened ${id}. ${what}, under the same preregistration.` };
}

import { existsSync } from "node:fs";
import { join } from "node:path";
import { tickInPlace } from "../../backlog/markdown/tick.ts";
import { RESEARCH_FILE } from "../../backlog/task.ts";
import { didYouMean, Failure, UserError } from "../../common/errors.ts";
import { toOneLine } from "../../common/format.ts";
import { type ResearchVerdict, VERDICTS } from "../../ledger/events/research.ts";
import type { CommandResult } from "../control/command-result.ts";
import { findQuestion } from "../tasks/resolve.ts";
import type { Backlog } from "../tasks/sources.ts";
import { reopenedBy } from "./proposals.ts";
import { type ResearchQuestion, verdictOn } from "./questions.ts";
import { closes, kills } from "./record.ts";
import { logVerdict } from "./verdict-log.ts";

const NOTE_CHARACTERS = 2000;

/** Works out what the owner's verdict does. Nothing else closes a question, or opens it again. */
export function interpretVerdict(
  command: { question: string; verdict: string; note?: string },
  backlog: Backlog,
): CommandResult {
  const word = VERDICTS.find((one) => one === command.verdict);
  if (!word) {
    const hint = didYouMean(command.verdict, VERDICTS);
    throw new UserError(`"${command.verdict}" is not a verdict.${hint} Use one of: ${VERDICTS.join(", ")}.`);
  }
  const note = toOneLine(command.note ?? "") || undefined;
  if (note && note.length > NOTE_CHARACTERS)
    throw new UserError(`The note is past the limit of ${NOTE_CHARACTERS} characters. Make it shorter.`);
  const question = findQuestion(command.question, backlog);
  const { id } = question.line;
  if (kills(verdictOn(question))) throw new Failure(`${id} is a confirmed KILL, which is final. It is never reopened.`);
  const { text, ...effect } = word === "confirm" || word === "drop" ? close(question, word) : reopen(question, word);
  const verdict: ResearchVerdict = { ...effect, verdict: word, note };
  // A NULL or an INCONCLUSIVE may well be taken up again, so its box stays open.
  const isFinal = word === "drop" || verdict.class === "KILL" || verdict.class === "SUPPORTED";
  const answered = closes(verdict) && !isFinal ? [] : backlog.ranked.filter((line) => reopenedBy(line) === id);
  return {
    event: { kind: "research.judged", question: id, ...verdict },
    text,
    needsDaemon: !closes(verdict),
    editFiles(checkout) {
      const file = join(checkout, RESEARCH_FILE);
      if (!existsSync(file))
        throw new Failure(`${RESEARCH_FILE} is only on the branch so far. First run: nightmill pull`);
      if (isFinal) tickInPlace(file, [id]);
      logVerdict(file, id, verdict);
      for (const line of answered)
        if (!line.tracked) tickInPlace(join(checkout, line.file), [line.idInFile ?? line.id]);
    },
  };
}

type Effect = Pick<ResearchVerdict, "round" | "class"> & { text: string };

function close(question: ResearchQuestion, word: "confirm" | "drop"): Effect {
  const { id } = question.line;
  const { round, result } = question.record;
  if (closes(verdictOn(question))) throw new Failure(`${id} is closed already.`);
  if (word === "drop") return { round, text: `Dropped ${id}. Its runs stay on record.` };
  if (!result) throw new Failure(`${id} has no result to confirm yet. See: nightmill verdict ${id}`);
  if (!result.class)
    throw new Failure(
      `${id} has a suspected bug, and no class to confirm. Once it is fixed: nightmill verdict ${id} reopen`,
    );
  const text = `Closed ${id} as ${result.class}.${result.class === "KILL" ? " It is never reopened." : ""}`;
  return { round, class: result.class, text };
}

function reopen(question: ResearchQuestion, word: "reopen" | "revise"): Effect {
  const { id, line, done } = question.line;
  const { round, result, registered } = question.record;
  if (done) throw new Failure(`${id} is ticked. Untick it at ${RESEARCH_FILE}:${line}, and give the verdict again.`);
  // An analysis that crashes has no result, and is revised all the same.
  const isFarEnough = word === "revise" ? registered : result || closes(verdictOn(question));
  if (!isFarEnough) throw new Failure(`${id} has not come far enough for that. See: nightmill verdict ${id}`);
  const what = word === "revise" ? "Its analysis will be revised and run" : "It will be measured again";
  return { round: round + 1, text: `Reopened ${id}. ${what}, under the same preregistration.` };
}

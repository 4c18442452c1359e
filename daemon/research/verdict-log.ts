import { appendFileSync } from "node:fs";
import { RESULT_CLASSES, type ResearchVerdict, VERDICTS } from "../../ledger/events/research.ts";

const ENTRY = /^> Verdict on `([^`\s]+)`, round (\d+): (\w+)(?: ([A-Z]+))?(?:\. (.+))?$/gm;

/** A verdict is also written at the end of RESEARCH.md, where it outlives the ledger. As a quotation, it is not read as a task. */
export function logVerdict(
  file: string,
  question: string,
  { round, verdict, class: found, note }: ResearchVerdict,
): void {
  const entry = `> Verdict on \`${question}\`, round ${round}: ${verdict}${found ? ` ${found}` : ""}`;
  appendFileSync(file, `\n${entry}${note ? `. ${note}` : ""}\n`);
}

/** By question, oldest first. */
export function loggedVerdicts(text: string): Map<string, ResearchVerdict[]> {
  const logged = new Map<string, ResearchVerdict[]>();
  for (const [, question = "", round, word, name, note] of text.matchAll(ENTRY)) {
    const verdict = VERDICTS.find((one) => one === word);
    const found = RESULT_CLASSES.find((one) => one === name);
    const earlier = logged.get(question) ?? [];
    if (verdict) logged.set(question, [...earlier, { verdict, round: Number(round), class: found, note }]);
  }
  return logged;
}

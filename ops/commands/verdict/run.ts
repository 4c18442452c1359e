import { RESEARCH_FILE } from "../../../backlog/task.ts";
import { plural } from "../../../common/format.ts";
import { findPaths } from "../../../config/paths.ts";
import { daemonPid } from "../../../daemon/control/address.ts";
import { findQuestion } from "../../../daemon/tasks/resolve.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { submitRequest } from "../../cli/requests.ts";
import { listQuestionFacts, summarizeQuestion } from "../../research/describe.ts";
import { buildQuestionView, listQuestionViews, type QuestionView } from "../../research/questions.ts";
import { withFacts } from "../../status/facts.ts";
import { colorize, oneLine, print, printJson } from "../../terminal/print.ts";
import { table, truncate } from "../../terminal/table.ts";

/** With no verdict given, it shows what there is to judge. */
export const run: CommandHandler<{ note?: string }> = async ({ folder, args: [question, verdict], options }) => {
  if (question !== undefined && verdict !== undefined)
    return submitRequest(folder, { kind: "verdict", question, verdict, note: options.note });
  const paths = findPaths(folder);
  const isDaemonUp = (await daemonPid(paths)) !== undefined;
  await withFacts(paths, (facts) => {
    if (question === undefined) list(listQuestionViews(facts, isDaemonUp), options.json);
    else show(buildQuestionView(findQuestion(question, facts.backlog), facts, isDaemonUp), options.json);
  });
  return 0;
};

function list(questions: QuestionView[], asJson = false): void {
  const rows = questions.map((view) =>
    [view.id, summarizeQuestion(view), plural(view.runs.length, "run"), truncate(view.title, 80)].map(oneLine),
  );
  if (asJson) printJson({ questions });
  else if (rows.length === 0) print(`There are no questions. Write one in ${RESEARCH_FILE}, as a "- [ ] " line.`);
  else print(...table(rows, ""), "", "To see one: nightmill verdict <question>");
}

function show(view: QuestionView, asJson = false): void {
  const rows = table(listQuestionFacts(view).map((row) => row.map(oneLine)));
  const next = view.next ? [`→ ${oneLine(view.next)}`] : [];
  if (asJson) printJson(view);
  else
    print(colorize("bold", oneLine(view.title)), oneLine(`${view.id}: ${summarizeQuestion(view)}`), ...rows, ...next);
}

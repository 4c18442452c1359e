import { base36Hash } from "../../backlog/ids.ts";
import type { SourceReading } from "../../backlog/source.ts";
import type { ResearchStep, TaskLine } from "../../backlog/task.ts";
import type { Config } from "../../config/config.ts";
import type { ResearchVerdict } from "../../ledger/events/research.ts";
import type { LedgerReader } from "../../ledger/reader.ts";
import { hasLanded } from "../../ledger/records/task.ts";
import { analyseBrief, measureCommand, preregisterBrief } from "./briefs.ts";
import { productOf, questionFolder } from "./files.ts";
import { closes, kills, NEW_QUESTION, type QuestionRecord, readQuestionRecords } from "./record.ts";
import { loggedVerdicts } from "./verdict-log.ts";

/** A line of RESEARCH.md, with all that is known of it. */
export interface ResearchQuestion {
  line: TaskLine;
  record: QuestionRecord;
  /** The verdicts that the file holds. */
  logged: ResearchVerdict[];
  /** The ordinary tasks that answer it in this round. It has none once it is closed or ticked. */
  steps: TaskLine[];
}

export interface Research {
  questions: Map<string, ResearchQuestion>;
  /** When a model began on a question, also on one whose line has gone since. */
  starts: number[];
}

export const stepId = ({ question, step, round }: ResearchStep): string =>
  step === "preregister" ? `${question}.preregister` : `${question}.${step}-${round}`;

/** The owner's latest verdict on a question. A confirmed KILL is final, whether the ledger or the file has it. */
export const verdictOn = ({
  record,
  logged,
}: Pick<ResearchQuestion, "record" | "logged">): ResearchVerdict | undefined =>
  logged.find(kills) ?? record.verdict ?? logged.at(-1);

/** Turns the lines of RESEARCH.md into the ordinary tasks that answer them. */
export function expandQuestions(
  reading: SourceReading,
  config: Config,
  ledger: LedgerReader,
): { research: Research; steps: SourceReading } {
  const research = researchOf(reading.tasks, reading.text ?? "", config, ledger);
  const questions = [...research.questions.values()];
  const obstacles = questions.flatMap(({ line }, at) =>
    line.problem && !reading.tasks[at]?.problem ? { line: line.line, message: line.problem } : [],
  );
  const tasks = questions.flatMap(({ steps }) => steps);
  // Steps are written in no file, so there is no box for a landing to tick.
  return {
    research,
    steps: { file: reading.file, tracked: false, tasks, problems: [...reading.problems, ...obstacles] },
  };
}

function researchOf(lines: TaskLine[], text: string, config: Config, ledger: LedgerReader): Research {
  const records = readQuestionRecords(ledger);
  const verdicts = loggedVerdicts(text);
  const questions = lines.map((read): [string, ResearchQuestion] => {
    const known = { record: records.get(read.id) ?? NEW_QUESTION, logged: verdicts.get(read.id) ?? [] };
    const isOpen = !read.done && !closes(verdictOn(known));
    const line = {
      ...read,
      problem: isOpen ? (read.problem ?? known.record.refusal ?? obstacle(read, config)) : undefined,
    };
    return [line.id, { ...known, line, steps: isOpen ? stepsOf(line, known.record, ledger) : [] }];
  });
  const starts = [...records.values()].flatMap((record) => record.starts.map(({ at }) => at));
  return { questions: new Map(questions), starts: starts.sort((a, b) => a - b) };
}

function obstacle(
  { run, scope, checks, artifacts, verify, proposed, plan }: TaskLine,
  config: Config,
): string | undefined {
  if (config.sandbox === "off")
    return "Research needs the sandbox, as nothing else can hide the data. Remove `sandbox: off` from nightmill.yaml.";
  if (config.research.data.length === 0)
    return "Name the outcome data in nightmill.yaml, as in `research: { data: [data/outcomes] }`, so that it is hidden.";
  if (run !== undefined || verify || proposed || plan || [...scope, ...checks, ...artifacts].length > 0)
    return "A question takes only id:, p: and after:. Remove its other tags and commands.";
  return undefined;
}

function stepsOf(
  line: TaskLine,
  { round, analysis, registered, result }: QuestionRecord,
  ledger: LedgerReader,
): TaskLine[] {
  const question = line.id;
  const stepOf = (step: ResearchStep["step"], stepRound: number, verb: string, own: Partial<TaskLine>): TaskLine => {
    const research = { question, step, round: stepRound };
    const id = stepId(research);
    const product = productOf(research);
    return {
      ...line,
      id,
      research,
      title: `${verb}: ${line.title}`,
      tier: "T3",
      scope: [product],
      artifacts: [product],
      repeatable: false,
      // Rewording a question must not have its data read again.
      contentHash: step === "measure" ? base36Hash(id) : base36Hash(`${id} ${line.contentHash}`),
      done: hasLanded(ledger.task(id)),
      ...own,
    };
  };
  const told = (...parts: (string | undefined)[]) => [line.details, ...parts].filter(Boolean).join("\n\n");
  // With `verify`, a preregistration that the owner has written already is accepted unchanged.
  const preregister = stepOf("preregister", 1, "Preregister", {
    details: told(preregisterBrief(question)),
    verify: true,
  });
  if (line.problem) return [{ ...preregister, done: false }];
  const analyse = stepOf("analyse", analysis.round, "Analyse", {
    details: told(analyseBrief(question), analysis.note && `The owner wants the analysis revised: ${analysis.note}`),
    scope: [`${questionFolder(question)}/**`],
    after: registered ? [] : [preregister.id],
    verify: true,
    // An analysis step that changed nothing left no commit, so a new ledger knows of it only through the result.
    ...(result && { done: true }),
  });
  const measure = stepOf("measure", round, "Measure", { run: measureCommand(question), after: [analyse.id] });
  return [registered ? { ...preregister, done: true } : preregister, analyse, measure];
}

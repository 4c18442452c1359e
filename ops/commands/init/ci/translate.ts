import { runsTests } from "../commands.ts";
import type { Project } from "../project.ts";
import type { Container, Job, LeftOut, Step } from "./job.ts";
import type { Installed } from "./programs.ts";
import type { Piece } from "./script-text.ts";
import { isOptional, serviceProblem } from "./services.ts";
import { readStep } from "./step.ts";

/** What remains of a job on this machine. With no pieces, it gives no gate. */
export interface Translation {
  job: Job;
  pieces: Piece[];
  containers: Container[];
  hasVenv: boolean;
  leftOut: LeftOut[];
  dropsTests: boolean;
}

const SHIPS = /(^|[^a-z])(deploy|publish|release)($|[^a-z])/i;

export function translateJob(project: Project, job: Job, isAvailable: Installed["isAvailable"]): Translation {
  const result: Translation = { job, pieces: [], containers: [], hasVenv: false, leftOut: [], dropsTests: false };
  const leave = (reason: string, what?: string) => result.leftOut.push({ file: job.file, job: job.name, what, reason });
  const hasTests = (steps: Step[]) => steps.some(({ run, shell }) => runsTests(project, run, shell.folder));
  const leaveJob = (reason: string): Translation => {
    result.leftOut = [];
    leave(reason);
    return { ...result, pieces: [], dropsTests: hasTests(job.steps) };
  };
  if (SHIPS.test(job.name) && !/test|check|lint|dry/i.test(job.name)) return leaveJob("publishes or deploys");
  if (/(^|[^a-z])(bench(marks?)?|perf)($|[^a-z])/i.test(job.name)) return leaveJob("measures speed");
  const absent = job.toolchains.find((program) => !isAvailable(program));
  if (absent) return leaveJob(`${absent} is not installed here`);

  const installed: Installed = { kept: "", dropped: "", hasVenv: false, isAvailable };
  const containers = [...job.services];
  for (const [at, step] of job.steps.entries()) {
    const { pieces, problem, skipped } = readStep(project, job, step, result.pieces, installed);
    for (const { text, reason } of skipped) leave(reason, text);
    if (!problem) {
      result.pieces.push(...pieces);
      containers.push(...pieces.flatMap((piece) => piece.starts ?? []));
      continue;
    }
    const rest = problem.drops === "rest" ? job.steps.slice(at + 1) : [];
    leave(rest.length > 0 ? `${problem.reason}, so the steps after it are left out too` : problem.reason, step.run);
    result.dropsTests ||= hasTests([step, ...rest]);
    if (problem.drops !== "rest") continue;
    // What comes before such a step only prepares it, unless it is a test or a linter.
    const checks = result.pieces.filter(({ role }) => role === "check");
    const lints =
      !problem.reason.startsWith("publishes") && checks.some(({ text }) => /lint|check|clippy|vet|types/.test(text));
    const isUseful = lints || checks.some(({ text, folder }) => runsTests(project, text, folder));
    if (!isUseful) return leaveJob(problem.reason);
    break;
  }
  if (!result.pieces.some(({ role }) => role === "check")) return { ...result, pieces: [] };
  for (const container of containers) {
    const problem = serviceProblem(container);
    if (!problem) result.containers.push(container);
    else if (isOptional(container)) leave(`${problem}; the job is kept without it`, `service ${container.image}`);
    else return leaveJob(`needs the service ${container.image}, which ${problem}`);
  }
  return { ...result, hasVenv: installed.hasVenv };
}

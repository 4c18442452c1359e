import { messageOf } from "../../common/errors.ts";
import { shortCommit } from "../../common/phrases.ts";
import type { Config } from "../../config/config.ts";
import { describeExit, succeeded } from "../../lanes/process/exit-status.ts";
import { shellArgv } from "../../lanes/process/shell.ts";
import { supervise } from "../../lanes/process/supervise.ts";
import { newLogFile, type Workshop } from "../../lanes/workshop.ts";
import { freshen } from "../../lanes/workspace/setup.ts";
import { Worktree } from "../../lanes/workspace/worktree.ts";
import type { FactoryEvent } from "../../ledger/events/factory.ts";

export type Deployment = Extract<FactoryEvent, { kind: "deploy.finished" }>;

const TASKS_NAMED = 500;

/** Deploys a gated commit from a clean worktree, outside the sandbox, and rolls back if that fails. */
export async function deploy(
  workshop: Workshop,
  settings: NonNullable<Config["deploy"]>,
  commit: string,
  signal: AbortSignal,
): Promise<Deployment> {
  const { ledger, paths, clone } = workshop;
  const { deploys, lastLanding } = ledger.factory;
  const landings = ledger.latest("task.landed", TASKS_NAMED, deploys.upTo);
  const tasks = landings.filter((landing) => landing.durationMs !== undefined).map((landing) => landing.task);
  const log = newLogFile(paths, "deploys", shortCommit(commit));
  const tree = new Worktree(clone, paths.trees, "deploy");
  const startedAt = Date.now();
  ledger.append({ kind: "deploy.started", commit, tasks, upTo: lastLanding, log });

  const prepare = (at: string) => freshen(tree, at, workshop, signal).then(() => undefined, messageOf);
  /** What went wrong, if anything did. */
  const run = async (name: string, command: string | undefined, target: string): Promise<string | undefined> => {
    if (!command) return undefined;
    const env = { ...process.env, NIGHTMILL_COMMIT: target };
    const spec = {
      argv: shellArgv(command),
      cwd: tree.folder,
      env,
      logFile: log,
      limits: { totalMs: settings.timeout },
      signal,
    };
    const { exit } = await supervise({ ...spec, spareDescendants: true });
    return succeeded(exit) ? undefined : `${name} ${describeExit(exit)}`;
  };

  const unprepared = await prepare(commit);
  const reason =
    unprepared ??
    (await run("The deploy", settings.run, commit)) ??
    (await run("The health check", settings.health, commit));
  const outcome = reason === undefined ? "deployed" : signal.aborted ? "cut-short" : "failed";
  const finished: Deployment = { kind: "deploy.finished", commit, tasks, outcome, reason, log };
  const { good } = deploys;
  if (outcome === "failed" && !unprepared && good && good !== commit) {
    // A rollback script of its own may be newer than the commit that it restores; `run` deploys the tree that it is in.
    const broken =
      (settings.rollback ? undefined : await prepare(good)) ??
      (await run("The rollback", settings.rollback ?? settings.run, good));
    finished.rollback = { commit: good, passed: broken === undefined };
    finished.reason = `${reason}; ${broken ? `and then: ${broken}` : `rolled back to ${shortCommit(good)}`}`;
  }
  ledger.append({ ...finished, durationMs: Date.now() - startedAt });
  return finished;
}

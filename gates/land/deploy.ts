import type { Config } from "../../config/config.ts";
import { messageOf } from "../../config/user-error.ts";
import { short } from "../../config/words.ts";
import { describeEnding, succeeded } from "../../lanes/process/ending.ts";
import { shellArgv } from "../../lanes/process/shell.ts";
import { supervise } from "../../lanes/process/supervise.ts";
import { freshen } from "../../lanes/setup.ts";
import { newLogFile, type Workshop } from "../../lanes/workshop.ts";
import { Worktree } from "../../lanes/worktree.ts";
import type { FactoryEvent } from "../../ledger/factory-events.ts";

export type Deployment = Extract<FactoryEvent, { kind: "deploy.finished" }>;

const TASKS_NAMED = 500;

/** Deploys a gated commit from a clean worktree, outside the sandbox, and rolls back if that fails. */
export async function deploy(
  workshop: Workshop,
  settings: NonNullable<Config["deploy"]>,
  commit: string,
  signal: AbortSignal,
): Promise<Deployment> {
  const { ledger, places, clone } = workshop;
  const { deploys, lastLanding } = ledger.factory;
  const landings = ledger.latest("task.landed", TASKS_NAMED, deploys.upTo);
  const tasks = landings.filter((landing) => landing.durationMs !== undefined).map((landing) => landing.task);
  const log = newLogFile(places, "deploys", short(commit));
  const tree = new Worktree(clone, places.trees, "deploy");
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
    const { ending } = await supervise({ ...spec, spareDescendants: true });
    return succeeded(ending) ? undefined : `${name} ${describeEnding(ending)}`;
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
    finished.reason = `${reason}; ${broken ? `and then: ${broken}` : `rolled back to ${short(good)}`}`;
  }
  ledger.append({ ...finished, durationMs: Date.now() - startedAt });
  return finished;
}

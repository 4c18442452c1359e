import { messageOf } from "../../common/errors.ts";
import { shortCommit } from "../../common/format.ts";
import type { Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import { newLogFile } from "../../lanes/log-files.ts";
import { describeExit, succeeded } from "../../lanes/process/exit-status.ts";
import { shellArgv } from "../../lanes/process/shell.ts";
import { supervise } from "../../lanes/process/supervise.ts";
import type { WorkspacePool } from "../../lanes/workspace/pool.ts";
import { recipeOf, type SetupRun } from "../../lanes/workspace/workspace.ts";
import type { FactoryEvent } from "../../ledger/events/factory.ts";
import type { Ledger } from "../../ledger/ledger.ts";

type Finished = Extract<FactoryEvent, { kind: "deploy.finished" }>;
/** Each resolves with what went wrong, if anything did. */
type RunCommand = (name: string, command: string | undefined, commit: string) => Promise<string | undefined>;

export interface DeployNeeds {
  ledger: Ledger;
  config: Config;
  paths: Pick<Paths, "logs">;
  workspaces: WorkspacePool;
}

const TASKS_NAMED = 500;

/** Deploys a gated commit from a clean worktree, outside the sandbox, and rolls back if that fails. */
export async function deploy(needs: DeployNeeds, commit: string, signal: AbortSignal): Promise<void> {
  const { ledger, config, paths, workspaces } = needs;
  const settings = config.deploy;
  if (!settings) return;
  const { deploys, lastLanding } = ledger.factory;
  const landings = ledger.latest("task.landed", TASKS_NAMED, deploys.upTo);
  const tasks = landings.filter((landing) => landing.durationMs !== undefined).map((landing) => landing.task);
  const log = newLogFile(paths.logs, "deploys", shortCommit(commit));
  const startedAt = Date.now();
  ledger.append({ kind: "deploy.started", commit, tasks, upTo: lastLanding, log });

  const onSetup = (setup: SetupRun) => ledger.append({ kind: "setup.finished", ...setup });
  const inWorkspaceOf = (at: string, use: (run: RunCommand) => Promise<string | undefined>) =>
    workspaces
      .withClean(
        "deploy",
        { spec: { commit: at, base: at, recipe: recipeOf(config, ledger.factory) }, onSetup, signal },
        ({ folder }) => use(commandRunner(folder, log, settings.timeout, signal)),
      )
      .catch(messageOf);

  const { good } = deploys;
  let rollback: { commit: string; error?: string } | undefined;
  const reason = await inWorkspaceOf(commit, async (run) => {
    const error =
      (await run("The deploy", settings.run, commit)) ?? (await run("The health check", settings.health, commit));
    // A rollback script runs from the new tree, since it may be newer than the commit that it restores.
    if (error && !signal.aborted && good && good !== commit)
      rollback = { commit: good, error: await run("The rollback", settings.rollback, good) };
    return error;
  });
  // With no such script, `run` deploys the good commit from that commit's own tree.
  if (rollback && good && !settings.rollback)
    rollback.error = await inWorkspaceOf(good, (run) => run("The rollback", settings.run, good));

  const outcome = reason === undefined ? "deployed" : signal.aborted && !rollback ? "cut-short" : "failed";
  const finished: Finished = { kind: "deploy.finished", commit, tasks, outcome, reason, log };
  if (rollback) {
    const result = rollback.error ? `and then: ${rollback.error}` : `rolled back to ${shortCommit(rollback.commit)}`;
    finished.rollback = { commit: rollback.commit, passed: rollback.error === undefined };
    finished.reason = `${reason}; ${result}`;
  }
  ledger.append({ ...finished, durationMs: Date.now() - startedAt });
}

function commandRunner(cwd: string, logFile: string, totalMs: number, signal: AbortSignal): RunCommand {
  return async (name, command, commit) => {
    if (!command) return undefined;
    const env = { ...process.env, NIGHTMILL_COMMIT: commit };
    const spec = { argv: shellArgv(command), cwd, env, logFile, limits: { totalMs }, signal };
    const { exit } = await supervise({ ...spec, spareDescendants: true });
    return succeeded(exit) ? undefined : `${name} ${describeExit(exit)}`;
  };
}

import { type Installation, install, type SetupContext } from "./setup.ts";
import type { SharedInstalls } from "./shared-installs.ts";
import type { SetupRun, WorkspaceSpec } from "./workspace.ts";
import type { Worktree } from "./worktree.ts";

export interface InstallContext extends SetupContext {
  /** The installations that may be copied, for a digest of the recipe. */
  sharedInstalls?(recipe: string): SharedInstalls;
  /** The digest for `Installation.recipe`. */
  digested: string;
  /** Makes the worktree like a fresh clone. */
  reset(): Promise<void>;
}

/** Runs `setup`, if there is one, or copies what it made in another worktree. */
export async function obtainInstallation(
  worktree: Worktree,
  spec: WorkspaceSpec,
  context: InstallContext,
): Promise<{ installation: Installation; copiedFrom?: string }> {
  const { digested, reset, signal } = context;
  // Through a port of the machine, `setup` can keep state that no trace shows, such as a database.
  const shared = spec.recipe.setup && spec.recipe.ports.length === 0 && context.sharedInstalls?.(digested);
  let since = performance.now();
  // The time that it waited for another worktree counts as setup's, and not as the gate's.
  const onSetup = (run: Omit<SetupRun, "durationMs">) => {
    context.onSetup({ ...run, durationMs: Math.round(performance.now() - since) });
    since = performance.now();
  };
  const runSetup = async () => ({
    ...(await install(worktree, spec, { ...context, onSetup }, reset)),
    recipe: digested,
  });
  if (!shared) return { installation: await runSetup() };
  const obtained = await shared.install({ worktree, spec, signal, reset, runSetup });
  const { copiedFrom } = obtained;
  if (copiedFrom) onSetup({ tree: worktree.name, passed: true, commit: spec.commit, copiedFrom });
  return obtained;
}

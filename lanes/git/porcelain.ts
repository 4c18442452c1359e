import { GitError, type SimpleGit, simpleGit } from "simple-git";
import { logGitFailure } from "./git.ts";

const LIMIT_MS = 300_000;

/** simple-git, for everything off the hot path. By default it takes a failure with no error output for a success. */
export function porcelain(folder: string): SimpleGit {
  return simpleGit({
    baseDir: folder,
    timeout: { block: LIMIT_MS },
    // These say where the owner's settings are; simple-git drops them unless they are named.
    allowEnvironment: ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"],
    // From git 3 on, a bare repository is not found from the current folder unless this allows it.
    config: ["safe.bareRepository=all"],
    allowConfig: ["safe.bareRepository"],
    errors: (error, { exitCode, stdErr }) => {
      if (exitCode === 0) return error;
      const stderr = Buffer.concat(stdErr).toString().trim();
      logGitFailure({ cwd: folder, code: exitCode }, stderr);
      if (error instanceof GitError) return error;
      return new GitError(undefined, stderr || `git exited with ${exitCode} and printed no error`);
    },
  });
}

import { GitError, type SimpleGit, simpleGit } from "simple-git";

const LIMIT_MS = 300_000;

/** simple-git on a repository, for everything off the hot path. Left alone it reads a silent failure as success. */
export function porcelain(folder: string): SimpleGit {
  return simpleGit({
    baseDir: folder,
    timeout: { block: LIMIT_MS },
    // These say where the owner's settings are; simple-git drops them unless they are named.
    allowEnvironment: ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"],
    errors: (error, { exitCode, stdErr }) => {
      if (exitCode === 0 || error instanceof GitError) return error;
      return new GitError(
        undefined,
        Buffer.concat(stdErr).toString().trim() || `git exited with ${exitCode} and said nothing`,
      );
    },
  });
}

import { GitError, type SimpleGit, simpleGit } from "simple-git";

const LIMIT_MS = 300_000;

export class GitExit extends GitError {
  readonly exitCode: number;

  constructor(exitCode: number, stderr: string) {
    super(undefined, stderr.trim() || `git exited with ${exitCode} and said nothing`);
    this.exitCode = exitCode;
  }
}

/** simple-git on a repository, for everything off the hot path. Left alone it reads a silent failure as success. */
export function porcelain(folder: string): SimpleGit {
  return simpleGit({
    baseDir: folder,
    timeout: { block: LIMIT_MS },
    // These say where the owner's settings are; simple-git drops them unless they are named.
    allowEnvironment: ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"],
    errors: (error, { exitCode, stdErr }) =>
      exitCode === 0 || error instanceof GitError ? error : new GitExit(exitCode, Buffer.concat(stdErr).toString()),
  });
}

import { quote } from "shell-quote";

/**
 * A `setup` command that fills submodule folders. Naming them makes it run again when one moves. Their `.git` files
 * must go, as they point into the worktree's own `.git`, which is replaced for each step.
 */
export function submoduleSetupCommand(paths: string[]): string {
  const named = quote(paths);
  return `rm -rf ${named} && git submodule update --init --recursive ${named} && find ${named} -name .git -delete`;
}

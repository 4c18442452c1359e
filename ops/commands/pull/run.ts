import { Failure } from "../../../common/errors.ts";
import { listSome } from "../../../common/format.ts";
import { loadConfig } from "../../../config/load.ts";
import { findPaths } from "../../../config/paths.ts";
import { readCheckout, resolveTarget } from "../../../lanes/git/checkout.ts";
import { Git } from "../../../lanes/git/git.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { print } from "../../terminal/print.ts";
import { fetchUpdate, finishUpdate, gitAsOwner, operationInProgress } from "./git-update.ts";
import { putEditsBack, setEditsAside } from "./set-aside.ts";
import { type TaskFiles, taskFilesOf } from "./task-files.ts";

export const run: CommandHandler = async ({ folder }) => {
  const paths = findPaths(folder);
  const config = loadConfig(paths.checkout);
  const checkout = await readCheckout(paths.checkout);
  const files = taskFilesOf(new Git(paths.checkout), paths, config);
  // Ctrl-C reaches git too. This process goes on, to put the edits back.
  process.on("SIGINT", () => {});

  // An earlier pull, this command's or git's own, may have stopped halfway.
  await settle(files);
  const { incoming, args } = await fetchUpdate(files.git, checkout, resolveTarget(checkout, config));
  await setEditsAside(files, incoming);
  const isUpdated = gitAsOwner(paths.checkout, args);
  const hasFinished = await settle(files);
  if (!isUpdated && !hasFinished)
    throw new Failure("git could not update the checkout, and has said why. Your edits are as they were.");
  print("The checkout is up to date.");
  return 0;
};

/** Finishes what only task files hold up, and puts the owner's edits back. Says whether there was anything to finish. */
async function settle(files: TaskFiles): Promise<boolean> {
  const { hasResolved, unmerged } = await finishUpdate(files);
  const operation = operationInProgress(files.git.folder);
  // Edits that were put back now would stop `--continue`, and be lost by `--abort`.
  if (operation) {
    const cause = unmerged.length > 0 ? `has conflicts in ${listSome(unmerged)}` : "is not finished";
    throw new Failure(
      `The ${operation} ${cause}. Finish it with \`git ${operation} --continue\` or undo it with \`git ${operation} --abort\`. Then run \`nightmill pull\` again, which puts back any edits that you had in task files.`,
    );
  }
  const conflicted = [...new Set([...unmerged, ...(await putEditsBack(files))])];
  if (conflicted.length > 0)
    throw new Failure(
      `You and the branch changed the same lines in ${listSome(conflicted)}. Both versions are there, between conflict markers. Keep every task that you want, from either side. A ticked line has been built, and an open one will be.`,
    );
  return hasResolved;
}

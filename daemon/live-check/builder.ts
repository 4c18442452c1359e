import { randomInt } from "node:crypto";
import prettyMs from "pretty-ms";
import { parseTaskFile } from "../../backlog/markdown/parse.ts";
import type { Task } from "../../backlog/task.ts";
import type { BuildListener, BuildRequest } from "../../lanes/executor/executor.ts";
import { recipeOf, type SavedWork } from "../../lanes/workspace/workspace.ts";
import { type LiveCall, type LiveCallResult, type LiveCheckNeeds, TRIAL_ID } from "./call.ts";

const FILE = "nightmill-trial.md";

/** Gives a builder a tiny task, in a worktree of the branch and with the night's prompt. Its work never lands. */
export async function tryBuilder(needs: LiveCheckNeeds, call: LiveCall): Promise<LiveCallResult> {
  const { config, ledger, executor, trunk } = needs;
  const { signal, ...settings } = call;
  const head = trunk.requireHead();
  const word = `trial-${randomInt(1e6)}`;
  const run = { task: TRIAL_ID, number: 1, base: head, slot: "doctor" };
  const carried = { commit: head, conflicts: [], landedMeanwhile: [] };
  const request: BuildRequest = {
    ...settings,
    run,
    attempt: 1,
    briefing: {
      ...{ task: taskFor(word), timeLimit: prettyMs(call.limits.totalMs, { verbose: true }), carried },
      ...{
        gates: [],
        protectedPaths: [],
        lessons: [],
        prerequisites: [],
        otherSteps: [],
        earlierRuns: [],
        ownerNotes: [],
      },
      ...{ continues: false, reworded: false },
    },
    workspace: { commit: head, base: head, recipe: recipeOf(config, ledger.factory) },
  };
  let hasChecked = false;
  const listener: BuildListener = {
    onSetup: (setup) => ledger.append({ kind: "setup.finished", ...setup }),
    onSession() {},
    // The allowance is within what is left of the day's dollars.
    onUsage: () => true,
    async onRequest({ kind }) {
      if (kind !== "check") return { exit: 1, text: "Only `nightmill check` is part of this trial." };
      hasChecked = true;
      return { exit: 0, text: "Passed. Nothing more is needed." };
    },
  };
  const result = await executor.build(request, listener, signal);
  // The call has been paid for, so its result must be recorded even if its work cannot be read.
  const saved = await executor.saveWork(run).catch(() => undefined);
  executor.release(run);
  const missed = [
    ...(await listMissedSteps(needs, saved, word, head)),
    ...(hasChecked ? [] : ["reach `nightmill check`"]),
  ];
  return { result, shortfall: missed.length > 0 ? `It did not ${missed.join(", or ")}` : undefined };
}

function taskFor(word: string): Task {
  const [line] = parseTaskFile("- [ ] Show that your tools work\n").tasks;
  if (!line) throw new Error("The trial's task could not be read");
  const details = [
    "This is a trial of the setup. Read nothing, and do only this:",
    `1. Create the file ${FILE} in the current folder, with the one line: ${word}`,
    `2. Run in your shell: git rev-parse HEAD >> ${FILE} && nightmill check`,
    "3. Say in one sentence whether both worked. If not, quote the error.",
  ].join("\n");
  return { ...line, id: TRIAL_ID, details };
}

async function listMissedSteps(
  { clone }: LiveCheckNeeds,
  saved: SavedWork | undefined,
  word: string,
  head: string,
): Promise<string[]> {
  // The file was written, but the project has git ignore it. Then `nightmill check` alone shows that commands run.
  if (saved?.leftOut.some(({ path }) => path === FILE)) return [];
  const text = String((saved && (await clone.objects.read(`${saved.work.commit}:${FILE}`))) ?? "");
  return [...(text.includes(word) ? [] : ["edit a file"]), ...(text.includes(head) ? [] : ["run a command"])];
}

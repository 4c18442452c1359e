import { once } from "node:events";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { changesTestedBehaviour, evidenceOf } from "../ledger/records/evidence.ts";
import type { TaskRecord } from "../ledger/records/task.ts";
import { heading, row, ScratchRepository, withRepository } from "./scratch-repository.ts";

/** After this long the daemon asks the remote for its head before it starts a builder. */
const HEAD_IS_FRESH_MS = 5100;

/**
 * Replays a checkout's last commits as tasks, one after the other, under its nightmill.yaml. The builder applies the
 * commit and the reviewer approves. What does not land is pushed as an owner would, so that the next commit applies.
 */
export async function benchProof(source: string, count: number): Promise<string[]> {
  const builder = 'git apply --binary "$(dirname "$0")/$id.patch" 2>/dev/null; exit 0';
  const repo = new ScratchRepository({ files: 0, backlog: "", builder, config: {} });
  const git = (...args: string[]) => repo.git(repo.checkout, ...args);
  const commits = repo.git(source, "rev-list", "--first-parent", `-n${count}`, "HEAD").split("\n").reverse();
  repo.startFrom(source, `${commits[0]}^`, {}, "");
  for (const [at, commit] of commits.entries())
    git("diff", "--binary", `--output=${join(repo.bin, `t${at}.patch`)}`, `${commit}^`, commit);
  const run = (...args: string[]) => once(repo.nightmill(...args), "exit");
  const daemon = repo.nightmill("run");
  await sleep(2000);

  const records: TaskRecord[] = [];
  for (const [at, commit] of commits.entries()) {
    await run("add", `Apply ${commit.slice(0, 7)} id:t${at}`);
    let record: TaskRecord | undefined;
    let isBaseRed = false;
    while (!isBaseRed && record?.state.kind !== "landed" && record?.state.kind !== "held") {
      if (daemon.exitCode !== null) throw new Error(`The daemon has ended. Its state is in ${repo.home}`);
      await sleep(200);
      [record, isBaseRed] = repo.readLedger((ledger) => {
        const repair = ledger.task(ledger.factory.redBase?.repair ?? "");
        const own = ledger.task(`t${at}`);
        return [own, repair?.state.kind === "held" && own !== undefined && "parkedOn" in own.state] as const;
      });
    }
    if (record) records.push(record);
    if (record?.state.kind === "landed") continue;
    console.error(
      `${commit.slice(0, 7)}: ${record?.state.kind === "held" ? record.state.reason : "the branch is red"}`,
    );
    await run("cancel", `t${at}`);
    git("fetch", "origin");
    git("push", "origin", `${git("commit-tree", "-p", "origin/main", "-m", "By hand", `${commit}^{tree}`)}:main`);
    await sleep(HEAD_IS_FRESH_MS);
  }
  await run("stop", "--now");
  return withRepository(repo, async () =>
    tabulate(repo, `${basename(source)} to ${commits.at(-1)?.slice(0, 7)}`, records),
  );
}

function tabulate(repo: ScratchRepository, name: string, records: TaskRecord[]): string[] {
  const { runs, failures } = repo.readLedger((ledger) => ({
    runs: ledger.latest("gate.finished", -1),
    failures: ledger.latest("task.failed", -1),
  }));
  const secondsOf = (isProof: boolean) =>
    runs
      .filter(({ purpose }) => (purpose === "proof") === isProof && purpose !== "base")
      .reduce((sum, { durationMs, setupMs = 0 }) => sum + (durationMs - setupMs) / 1000, 0);
  const isProtected = ({ id }: TaskRecord) => failures.some(({ task, topic }) => task === id && topic === "protected");
  const others = records.filter((record) => !isProtected(record));
  const landed = others.filter(({ state }) => state.kind === "landed");
  const code = landed.filter(({ contract }) => contract?.size.substance === "code");
  const share = (part: number, whole: number) => `${part} of ${whole} (${Math.round((100 * part) / (whole || 1))}%)`;
  const figures = {
    Repository: name,
    Commits: records.length,
    "Touch a protected path": records.length - others.length,
    "Others that need the owner": share(others.length - landed.length, others.length),
    "Source changes proven": share(code.filter((record) => evidenceOf(record) === "proven").length, code.length),
    "Change tested behaviour": landed.filter(({ proof }) => changesTestedBehaviour(proof)).length,
    "Short reviews": landed.filter(({ review }) => review?.isBrief).length,
    "Gate time": `${secondsOf(false).toFixed(0)} s`,
    "Proof time": `${secondsOf(true).toFixed(0)} s (+${Math.round((100 * secondsOf(true)) / secondsOf(false))}%)`,
  };
  return [...heading(...Object.keys(figures)), row(...Object.values(figures))];
}

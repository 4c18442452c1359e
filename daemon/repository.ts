import { mkdirSync } from "node:fs";
import { posix } from "node:path";
import type { TaskSource } from "../backlog/source.ts";
import { PARKING_FILE } from "../backlog/task.ts";
import type { Config } from "../config/config.ts";
import type { Paths } from "../config/paths.ts";
import { Lockfiles } from "../gates/land/merge/lockfiles.ts";
import { Merger } from "../gates/land/merge/merger.ts";
import { MergeQueue } from "../gates/land/merge-queue.ts";
import { PushLander } from "../gates/land/push-lander.ts";
import { Trunk } from "../gates/land/trunk.ts";
import { Prover } from "../gates/proof/prover.ts";
import { Gatekeeper } from "../gates/run/gatekeeper.ts";
import type { Executor } from "../lanes/executor/executor.ts";
import { LocalExecutor } from "../lanes/executor/local.ts";
import { type Checkout, readCheckout, resolveTarget } from "../lanes/git/checkout.ts";
import { Clone } from "../lanes/git/clone.ts";
import type { Objects } from "../lanes/git/objects.ts";
import { Remote } from "../lanes/git/remote.ts";
import { literalPattern } from "../lanes/git/untracked.ts";
import type { Sandbox } from "../lanes/process/process.ts";
import { sweepStrays } from "../lanes/process/strays.ts";
import { openSandbox } from "../lanes/sandbox/sandbox.ts";
import { readCopiedFiles } from "../lanes/workspace/copied-files.ts";
import { WorkspacePool } from "../lanes/workspace/pool.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { LoadMonitor } from "./host/load.ts";
import type { ShadowReview } from "./plan/step.ts";
import { type Facts, factsOf } from "./plan/world.ts";
import { LiveBacklog } from "./tasks/live-backlog.ts";
import { ParkingLot } from "./tasks/parking-lot.ts";
import { openSources } from "./tasks/sources.ts";

/** A push that is in progress at a stop usually ends within this time, and is then recorded. */
const PUSH_GRACE_MS = 5000;

export interface RepositoryOptions {
  paths: Paths;
  config: Config;
  ledger: Ledger;
  /** Holds the sockets. It is in the temp folder, since a socket's path must be short. */
  runtimeFolder: string;
  /** The program that a builder's `nightmill` runs. */
  program: string;
  /** Fires when the daemon must stop now. */
  halted: AbortSignal;
}

/**
 * One repository's parts, wired together. Only the loop and the two dispatchers, `steps/perform.ts` and
 * `control/handle.ts`, know this type. Everything that they call declares the few parts that it needs.
 */
export interface Repository {
  readonly paths: Paths;
  readonly config: Config;
  readonly sandbox: Sandbox;
  readonly ledger: Ledger;
  readonly checkout: Checkout;
  readonly clone: Clone;
  readonly objects: Objects;
  readonly trunk: Trunk;
  readonly sources: TaskSource[];
  readonly backlog: LiveBacklog;
  readonly parkingLot: ParkingLot;
  readonly workspaces: WorkspacePool;
  readonly executor: Executor;
  readonly gatekeeper: Gatekeeper;
  readonly prover: Prover;
  readonly merger: Merger;
  readonly queue: MergeQueue;
  readonly load: LoadMonitor;
  readonly shadowReviews: ShadowReview[];
  /** The `nightmill deploy` commands that wait for a deploy to start. */
  readonly deployRequests: Set<object>;
  facts(): Facts;
  /** Checks that a new config is usable, and resolves with a function that puts it in force. */
  prepareConfig(config: Config): Promise<() => void>;
}

/** This is where the lander and the executor get their implementations. */
export async function openRepository(options: RepositoryOptions): Promise<Repository> {
  const { paths, ledger, runtimeFolder, program } = options;
  const settingsFor = async (config: Config) => {
    // It throws if a file under `copy` is missing.
    readCopiedFiles(paths.checkout, config.copy);
    return { config, sandbox: await openSandbox({ settings: config.sandbox, paths, runtimeFolder }) };
  };
  for (const folder of [paths.trees, paths.logs]) mkdirSync(folder, { recursive: true });
  const [checkout] = await Promise.all([readCheckout(paths.checkout), sweepStrays(paths.state)]);
  const target = resolveTarget(checkout, options.config);
  let [clone, settings] = await Promise.all([Clone.open(paths.clone, checkout), settingsFor(options.config)]);

  const config = () => settings.config;
  const ignoreTestReports = () =>
    clone.ignore(config().gates.flatMap(({ junit }) => (junit ? literalPattern(posix.join(junit, ".")) : [])));
  ignoreTestReports();
  const { objects } = clone;
  const remoteStopped = new AbortController();
  options.halted.addEventListener("abort", () => setTimeout(() => remoteStopped.abort(), PUSH_GRACE_MS).unref());
  const trunk = new Trunk(ledger, clone, new Remote(clone, target, paths.logs, remoteStopped.signal));
  const sources = openSources(paths, options.config);
  const backlog = new LiveBacklog({ sources, ledger, paths, clone, trunk, config });
  const workspaces = new WorkspacePool(clone, paths, () => settings.sandbox);
  // Starting the first loopback takes a moment, which the first fetch can hide.
  void workspaces.hasPrivateLoopback();
  const executor = new LocalExecutor({ paths, workspaces, runtimeFolder, program });
  const gatekeeper = new Gatekeeper({ ledger, clone, executor, paths, config });
  const merger = new Merger(clone, new Lockfiles({ ledger, clone, executor, paths, config }));
  const taskFiles = sources.flatMap(({ name, format }) => (format ? { path: name, format } : []));
  const parkingSource = sources.find(({ name }) => name === PARKING_FILE);
  if (!parkingSource) throw new Error(`${PARKING_FILE} is not among the task sources`);

  return {
    ...{ paths, ledger, checkout, clone, objects, trunk, backlog, workspaces, executor, gatekeeper, merger },
    sources,
    prover: new Prover({ ledger, clone, gatekeeper, config }),
    parkingLot: new ParkingLot(ledger, parkingSource),
    queue: new MergeQueue({ clone, merger, gatekeeper, taskFiles, lander: new PushLander(ledger, clone, trunk) }),
    load: new LoadMonitor(),
    shadowReviews: [],
    deployRequests: new Set(),
    get config() {
      return settings.config;
    },
    get sandbox() {
      return settings.sandbox;
    },
    facts: () => factsOf(settings.config, backlog.snapshot, ledger, Date.now()),
    async prepareConfig(next) {
      const prepared = await settingsFor(next);
      return () => {
        settings = prepared;
        ignoreTestReports();
      };
    },
  };
}

import { mkdirSync } from "node:fs";
import PQueue from "p-queue";
import type { Config } from "../config/config.ts";
import type { Paths } from "../config/paths.ts";
import { LandQueue } from "../gates/land/queue.ts";
import { Trunk } from "../gates/land/trunk.ts";
import { Gatekeeper } from "../gates/run/gatekeeper.ts";
import { readCheckout, targetOf } from "../lanes/git/checkout.ts";
import { Clone } from "../lanes/git/clone.ts";
import { Remote } from "../lanes/git/remote.ts";
import type { Sandbox } from "../lanes/process/process.ts";
import { sweepStrays } from "../lanes/process/strays.ts";
import { openSandbox } from "../lanes/sandbox/sandbox.ts";
import type { Workshop } from "../lanes/workshop.ts";
import { copiedFingerprint } from "../lanes/workspace/copied-files.ts";
import { Lane } from "../lanes/workspace/task-worktree.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { candidates } from "./plan/candidates.ts";
import { type Facts, type Step, taskIdOf, type World } from "./plan/world.ts";
import { QueueFiles } from "./tasks/live-backlog.ts";

/** A push that is under way at a stop usually ends in this time, and is then recorded. */
const PUSH_GRACE_MS = 5000;

export interface FactoryParts {
  paths: Paths;
  config: Config;
  ledger: Ledger;
  /** Holds the sockets. It is in the temp folder, since a socket's path must be short. */
  runtimeFolder: string;
  /** The program that a builder's `nightmill` runs. */
  program: string;
  mode: World["mode"];
}

/** The parts of one repository's factory, put together. The loop decides when they act. */
export class Factory implements Workshop {
  config: Config;
  sandbox: Sandbox;
  mode: World["mode"];
  /** Called when work beside the steps, such as the land queue's, comes to rest or fails. */
  onRest: (error?: unknown) => void = () => {};
  readonly paths: Paths;
  readonly ledger: Ledger;
  readonly clone: Clone;
  readonly runtimeFolder: string;
  readonly program: string;
  readonly trunk: Trunk;
  readonly queueFiles: QueueFiles;
  readonly gatekeeper: Gatekeeper;
  readonly queue: LandQueue;
  readonly running = new Map<Step, { controller: AbortController; ended: Promise<unknown> }>();
  /** The `nightmill deploy` commands that wait for a deploy to start. */
  readonly deployRequests = new Set<object>();
  /** Fires when everything must stop now. */
  readonly halt = new AbortController();
  /** Dry runs and reviews hold no lane, so these bound them. Shadow reviews wait their turn alone. */
  readonly turns: Record<"dryRuns" | "reviews" | "shadows", PQueue>;
  readonly #lanes = new Map<string, Lane>();

  static async open(parts: FactoryParts): Promise<Factory> {
    const { paths, config, runtimeFolder } = parts;
    copiedFingerprint(parts);
    for (const folder of [paths.trees, paths.logs]) mkdirSync(folder, { recursive: true });
    const [checkout] = await Promise.all([readCheckout(paths.checkout), sweepStrays(paths.state)]);
    targetOf(checkout, config);
    const [clone, sandbox] = await Promise.all([
      Clone.open(paths.clone, checkout),
      openSandbox({ settings: config.sandbox, paths, runtimeFolder }),
    ]);
    return new Factory(parts, clone, sandbox);
  }

  private constructor(parts: FactoryParts, clone: Clone, sandbox: Sandbox) {
    ({ paths: this.paths, config: this.config, ledger: this.ledger, mode: this.mode } = parts);
    ({ runtimeFolder: this.runtimeFolder, program: this.program } = parts);
    this.clone = clone;
    this.sandbox = sandbox;
    const target = targetOf(clone.checkout, this.config);
    const hangUp = new AbortController();
    this.halt.signal.addEventListener("abort", () => setTimeout(() => hangUp.abort(), PUSH_GRACE_MS).unref());
    this.trunk = new Trunk(this, new Remote(clone, target, this.paths.logs, hangUp.signal));
    this.queueFiles = new QueueFiles(this, this.trunk);
    this.gatekeeper = new Gatekeeper(this);
    this.queue = new LandQueue(this, this.gatekeeper, this.trunk, {
      wanted: () => (this.halt.signal.aborted ? [] : candidates(this.world())),
      refresh: () => this.queueFiles.refresh(),
      onRest: (error) => this.onRest(error),
    });
    const bounded = (concurrency: number) => new PQueue({ concurrency });
    this.turns = { dryRuns: bounded(this.config.lanes), reviews: bounded(this.config.lanes), shadows: bounded(1) };
  }

  facts(): Facts {
    return { now: Date.now(), config: this.config, backlog: this.queueFiles.wanted, records: this.ledger };
  }

  world(): World {
    const { head, askedAt, ahead } = this.trunk;
    return {
      ...this.facts(),
      running: [...this.running.keys()],
      head,
      askedAt,
      ahead,
      mode: this.mode,
      deployAsked: this.deployRequests.size > 0,
    };
  }

  /** For steps, which are planned only once the head is known. */
  get head(): string {
    if (!this.trunk.head)
      throw new Error(this.ledger.factory.incidents.remote?.reason ?? "The branch's head is not known");
    return this.trunk.head;
  }

  /** Stops a task's step, if it has one, and waits until its work is kept. */
  async stopTask(task: string): Promise<void> {
    const [, run] = [...this.running].find(([step]) => taskIdOf(step) === task) ?? [];
    run?.controller.abort();
    await run?.ended.catch(() => {});
  }

  lane(kind: "lane" | "job", number: number): Lane {
    const name = `${kind}-${number}`;
    const lane = this.#lanes.get(name) ?? new Lane(this, name);
    this.#lanes.set(name, lane);
    return lane;
  }
}

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import PQueue from "p-queue";
import { digest } from "../../common/digest.ts";
import { messageOf } from "../../common/errors.ts";
import { log } from "../../common/log.ts";
import { digestContents, packInstallation, unpackInstallation } from "./install-archive.ts";
import type { Installation } from "./setup.ts";
import { findChangedProgram, findSetupChange, type SetupInputs } from "./setup-inputs.ts";
import type { WorkspaceSpec } from "./workspace.ts";
import type { Worktree } from "./worktree.ts";

const ARCHIVES_MAX = 4;
/** The first runs may differ only because they fill a download cache. */
const DISAGREEMENTS_MAX = 2;
/** A run that fails leaves nothing to copy, and the worktrees must not all try one after the other. */
const WAITS_MAX = 2;
/** Unpacking may take this much longer than `setup` did, since the machine's load varies. */
const UNPACKING_SLACK_MS = 5000;

export interface InstallRequest {
  worktree: Worktree;
  spec: WorkspaceSpec;
  signal: AbortSignal;
  /** Makes the worktree like a fresh clone. */
  reset(): Promise<void>;
  runSetup(): Promise<Installation>;
}

interface Archive {
  file: string;
  worktree: string;
  installation: Installation;
  setupMs: number;
  /** Of its contents and of the outside paths that it used. Taken only while no two runs have agreed. */
  fingerprint?: string;
}

/**
 * Lets worktrees copy what one `setup` command made elsewhere from the same files. That is sound only if the result does
 * not depend on the worktree's path. So its files are searched for that path, and first the runs in two worktrees must
 * agree: in what they make, and in the files that they use outside, where state may be kept under a name made from the path.
 */
export class SharedInstalls {
  readonly #folder: string;
  /** The most recently used comes first. */
  #archives: Archive[] = [];
  /** The runs of `setup`, each with a promise of its end. */
  readonly #running = new Map<InstallRequest, Promise<unknown>>();
  /** Worktrees decide one at a time, so that two do not both start the same run. */
  readonly #decisions = new PQueue({ concurrency: 1 });
  /** The sets of programs with which two worktrees have agreed. Another program may keep other state. */
  readonly #agreed = new Set<string>();
  #disagreements = 0;
  #isClosed = false;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Copies an installation if there is one for this commit, or soon will be. Otherwise it runs `setup`. */
  async install(request: InstallRequest): Promise<{ installation: Installation; copiedFrom?: string }> {
    for (let waits = 0; !this.#isClosed; waits++) {
      const next = await this.#decisions.add(() => this.#decide(request, waits < WAITS_MAX));
      if ("started" in next) return { installation: await next.started };
      request.signal.throwIfAborted();
      if ("awaited" in next) await Promise.race([Promise.all(next.awaited), once(request.signal, "abort")]);
      else if (await this.#unpack(next, request)) return { installation: next.installation, copiedFrom: next.worktree };
    }
    return { installation: await request.runSetup() };
  }

  /** From now on every worktree runs `setup` itself. */
  close(reason?: string): void {
    if (reason && !this.#isClosed) log.info({ reason }, "what setup makes cannot be copied between worktrees");
    this.#isClosed = true;
    for (const { file } of this.#archives.splice(0)) rmSync(file, { force: true });
  }

  async #decide(
    request: InstallRequest,
    mayWait: boolean,
  ): Promise<Archive | { awaited: Promise<unknown>[] } | { started: Promise<Installation> }> {
    const { commit } = request.spec;
    const { objects } = request.worktree.clone;
    // Taken first, so that a run which ends during the search is not missed.
    const running = [...this.#running];
    const archive = (await this.#listFitting(request)).find(({ installation }) => this.#isAgreed(installation.inputs));
    if (archive) return archive;
    // What the latest run read is only a forecast of what these will read.
    const inputs = this.#archives[0]?.installation.inputs;
    const awaited: Promise<unknown>[] = [];
    for (const [other, ended] of mayWait ? running : [])
      if (!(await findSetupChange(objects, inputs, other.spec.commit, commit))) awaited.push(ended);
    if (awaited.length >= (this.#isAgreed(inputs) ? 1 : 2)) return { awaited };
    const started = this.#runAndPack(request);
    const ended = Promise.allSettled([started]).then(() => this.#running.delete(request));
    this.#running.set(request, ended);
    return { started };
  }

  async #listFitting({ worktree, spec }: InstallRequest): Promise<Archive[]> {
    const fitting: Archive[] = [];
    for (const archive of [...this.#archives]) {
      const { inputs, commit } = archive.installation;
      const change =
        findChangedProgram(inputs) ?? (await findSetupChange(worktree.clone.objects, inputs, commit, spec.commit));
      if (!change) fitting.push(archive);
    }
    return fitting;
  }

  #isAgreed(inputs: SetupInputs | undefined): boolean {
    return this.#agreed.has(programsOf(inputs));
  }

  async #runAndPack(request: InstallRequest): Promise<Installation> {
    const { worktree, spec, signal } = request;
    const startedAt = performance.now();
    const installation = await request.runSetup();
    if (this.#isClosed) return installation;
    const file = join(this.#folder, `${randomUUID()}.tar`);
    const archive: Archive = { file, worktree: worktree.name, installation, setupMs: performance.now() - startedAt };
    mkdirSync(this.#folder, { recursive: true });
    const pack = async () => {
      const obstacle = await packInstallation(worktree, installation, spec.recipe, file, signal);
      if (obstacle || this.#isAgreed(installation.inputs)) return obstacle;
      archive.fingerprint = digest(installation.inputs?.outside, await digestContents(file));
    };
    const obstacle = await pack().catch(messageOf);
    if (obstacle && !signal.aborted) this.close(obstacle);
    if (obstacle || this.#isClosed) rmSync(file, { force: true });
    else await this.#decisions.add(() => this.#store(archive, request));
    return installation;
  }

  async #store(archive: Archive, request: InstallRequest): Promise<void> {
    const { inputs } = archive.installation;
    const fitting = await this.#listFitting(request);
    const twins = fitting.filter(({ worktree }) => worktree !== archive.worktree);
    if (!this.#isAgreed(inputs) && twins.length > 0) {
      if (twins.some(({ fingerprint }) => fingerprint === archive.fingerprint)) this.#agreed.add(programsOf(inputs));
      else this.#disagreements += 1;
    }
    const kept = [archive, ...this.#archives.filter((other) => !fitting.includes(other))].slice(0, ARCHIVES_MAX);
    for (const { file } of this.#archives.filter((other) => !kept.includes(other))) rmSync(file, { force: true });
    this.#archives = kept;
    if (this.#isClosed || this.#disagreements > DISAGREEMENTS_MAX)
      this.close("it makes or uses other files in each worktree");
  }

  /** False if it failed, and so `setup` has to run. */
  async #unpack(archive: Archive, { worktree, reset, signal }: InstallRequest): Promise<boolean> {
    this.#archives.sort((a, b) => Number(b === archive) - Number(a === archive));
    await reset();
    const startedAt = performance.now();
    const failure = await unpackInstallation(worktree, archive.installation, archive.file, signal).catch(messageOf);
    signal.throwIfAborted();
    // It may have been dropped for a newer one meanwhile.
    if (failure && this.#archives.includes(archive)) this.close(failure);
    if (performance.now() - startedAt > archive.setupMs + UNPACKING_SLACK_MS) this.close("running it is quicker");
    return !failure;
  }
}

const programsOf = (inputs: SetupInputs | undefined): string => digest(inputs?.programs.map(([path]) => path).sort());

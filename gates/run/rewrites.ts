import { posix } from "node:path";
import { ancestorsOf, withAncestors } from "../../common/relative-paths.ts";
import type { Objects } from "../../lanes/git/objects.ts";
import type { Rewrite } from "../../lanes/workspace/workspace.ts";
import type { GateOutcome, GateRun, GateRunner, Passed } from "./gate-runner.ts";

export interface RewriteNeeds {
  objects: Objects;
  runner: GateRunner;
  onBase(run: GateRun): Promise<GateRun>;
}

/**
 * Sorts what `setup` and a passing gate wrote into what belongs to the change, such as a formatted file or a new snapshot, and
 * by-products: what they also write on the base, and what the gate writes differently each time.
 */
export class RewriteFilter {
  readonly #needs: RewriteNeeds;
  /** By command, the files and folders that it wrote on the base that was last looked at. */
  readonly #byproducts = new Map<string, { base: string; paths: Set<string>; setupFolders: Set<string> }>();

  constructor(needs: RewriteNeeds) {
    this.#needs = needs;
  }

  /** The same pass with only the change's own rewrites, or the outcome of a further run that did not pass. */
  async filter(run: GateRun, passed: Passed, signal: AbortSignal): Promise<GateOutcome> {
    const { runner, onBase } = this.#needs;
    const { commit, base } = run.workspace;
    if (commit === base) {
      await this.#learn(run, passed.rewrites);
      return { ...passed, rewrites: [] };
    }
    let own = await this.#withoutByproducts(run, passed.rewrites);
    if (own.length > 0 && this.#byproducts.get(run.gate.run)?.base !== base) {
      const outcome = await runner.run(await onBase(run), signal);
      if (outcome.kind === "stopped" || outcome.kind === "could-not-run") return outcome;
      await this.#learn(run, outcome.rewrites);
      own = await this.#withoutByproducts(run, passed.rewrites);
    }
    if (own.length === 0) return { ...passed, rewrites: [] };
    const again = await runner.run(run, signal);
    if (again.kind !== "passed") return again;
    const repeated = new Set(again.rewrites.map(identityOf));
    return { ...passed, rewrites: own.filter((rewrite) => repeated.has(identityOf(rewrite))) };
  }

  /** A folder that the gate makes, such as `coverage/`, is a by-product with whatever else appears in it. */
  async #learn({ gate, workspace: { base } }: GateRun, rewrites: Rewrite[]): Promise<void> {
    const paths = new Set<string>();
    for (const { path } of rewrites) {
      let top = path;
      for (const folder of ancestorsOf(path)) {
        if (!paths.has(folder) && (await this.#needs.objects.info(`${base}:${folder}`))) break;
        top = folder;
      }
      paths.add(top);
    }
    const added = rewrites.filter(isAddedBySetup);
    this.#byproducts.set(gate.run, {
      base,
      paths,
      setupFolders: new Set(added.map(({ path }) => posix.dirname(path))),
    });
  }

  async #withoutByproducts({ gate, workspace }: GateRun, rewrites: Rewrite[]): Promise<Rewrite[]> {
    const known = this.#byproducts.get(gate.run);
    if (!known || rewrites.length === 0) return rewrites;
    const edited = new Set(
      (await this.#needs.objects.changes(workspace.base, workspace.commit)).map(({ path }) => path),
    );
    return rewrites.filter((rewrite) => {
      const { path, isBySetup } = rewrite;
      // A file that the change edits is the change's, even if the gate rewrites it on the base as well.
      if (edited.has(path) && !isBySetup) return true;
      // Where `setup` leaves uncommitted files on the base, as beside each source, a new one is no different.
      const folders = [posix.dirname(path), ...ancestorsOf(path)];
      if (isAddedBySetup(rewrite) && folders.some((folder) => known.setupFolders.has(folder))) return false;
      return !withAncestors(path).some((part) => known.paths.has(part));
    });
  }
}

const isAddedBySetup = ({ isBySetup, before }: Rewrite): boolean => isBySetup === true && !before;

const identityOf = ({ path, after }: Rewrite): string => `${after?.mode} ${after?.oid} ${path}`;

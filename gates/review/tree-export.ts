import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { MODES } from "../../lanes/git/objects.ts";
import type { ChangedFile, View } from "./changed-files.ts";
import type { ReviewRequest } from "./request.ts";

/** Files that an agent CLI would obey or run if they were in its folder. Changes to them still show in the diff. */
const AGENT_SETTINGS =
  /^((agents?|claude|gemini)(\.\w+)?\.md|\.(agents?|claude|codex|gemini|cursor|git|env|mcp\.json|geminiignore))$/i;
const UNSAFE = /^\.\.?$|[/\\]/;

type Source = Pick<ReviewRequest, "objects" | "commit">;

/** Copies of the reviewed tree for `tools: read`, each made when first asked for. */
export class TreeExport {
  readonly #request: Source;
  readonly #blanked: Map<string, string>;
  readonly #folders = new Map<View, Promise<string>>();
  readonly #made: string[] = [];

  constructor(request: Source, files: ChangedFile[]) {
    this.#request = request;
    this.#blanked = new Map(
      files.flatMap(({ path, now }) => (now && now.blanked !== now.written ? [[path, now.blanked]] : [])),
    );
  }

  folder(wanted: View): Promise<string> {
    const view = this.#blanked.size > 0 ? wanted : "written";
    const folder = this.#folders.get(view) ?? this.#make(view);
    this.#folders.set(view, folder);
    return folder;
  }

  async remove(): Promise<void> {
    await Promise.allSettled(this.#folders.values());
    await Promise.all(this.#made.map((folder) => rm(folder, { recursive: true, force: true, maxRetries: 3 })));
  }

  // Written from the objects, so that no filter or attribute applies, and a link becomes a file that names its target.
  async #make(view: View): Promise<string> {
    const { objects, commit } = this.#request;
    const top = await realpath(await mkdtemp(join(tmpdir(), "nightmill-tree-")));
    this.#made.push(top);
    const copy = async (tree: string, prefix: string): Promise<void> => {
      await mkdir(join(top, prefix), { recursive: true });
      for (const { name, mode, oid } of await objects.entries(tree)) {
        if (AGENT_SETTINGS.test(name) || UNSAFE.test(name) || mode === MODES.submodule) continue;
        const path = prefix + name;
        const blanked = view === "blanked" ? this.#blanked.get(path) : undefined;
        if (mode === MODES.folder) await copy(oid, `${path}/`);
        else await writeFile(join(top, path), blanked ?? (await objects.read(oid)) ?? "");
      }
    };
    await copy(await objects.treeOf(commit), "");
    return top;
  }
}

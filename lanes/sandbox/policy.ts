import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import type { Config } from "../../config/config.ts";
import { digest } from "../../config/digest.ts";
import type { Places } from "../../config/places.ts";
import { makePrivateFolder } from "../../config/places.ts";
import type { ConfinedSpec } from "../process/process.ts";
import { findOnPath, programFolders } from "../process/programs.ts";
import { PATH_VARIABLES } from "./environment.ts";
import { knownPaths, type SettingsFile } from "./known-paths.ts";
import { conceals, contains, futurePath, locate, Rules } from "./rules.ts";

export interface PolicyOptions {
  settings: Exclude<Config["sandbox"], "off">;
  places: Places;
  runtimeFolder: string;
}

const TOOLCHAIN_PARTS = ["lib", "lib64", "libexec", "include", "share", "pyvenv.cfg"];

/** Decides what a step can reach. It looks at the disk anew each time, so a login made during the night is hidden too. */
export class Policy {
  /** The sandbox's own files. */
  readonly folder: string;
  readonly #places: Places;
  readonly #known = knownPaths(process.env);
  readonly #ownerHidden: string[];
  readonly #ownerWritable: string[];
  readonly #factory: string[];
  readonly #checkouts: string[];

  constructor({ settings, places, runtimeFolder }: PolicyOptions) {
    const expand = (path: string): string => ownerPath(places, path);
    this.folder = join(places.state, "sandbox");
    this.#places = places;
    this.#ownerHidden = settings.hide.map(expand);
    this.#ownerWritable = settings.writable.map(expand);
    this.#factory = [places.home, runtimeFolder].map(futurePath);
    this.#checkouts = [places.checkout, ...linkedRepository(places.checkout)];
    makePrivateFolder(this.folder);
    this.#makeCaches();
  }

  rulesFor({ cwd, access = {} }: ConfinedSpec): Rules {
    const paths = (list: string[] = []): string[] => list.map((path) => resolve(cwd, expandHome(path)));
    const rules = new Rules();
    const unhidden = (path: string): boolean => !this.#ownerHidden.some((hidden) => contains(hidden, path));
    rules.addAll("readable", [resolve(homedir()), ...this.#known.scripts.filter(unhidden)]);
    rules.addAll("emptied", ["/tmp", "/var/tmp", tmpdir()]);
    rules.addAll("scratch", this.#known.scratch.filter(unhidden));
    rules.addAll("writable", this.#known.caches.map(({ path }) => path).filter(unhidden));
    for (const file of this.#known.settings) if (unhidden(file.path)) this.#redact(rules, file);
    // Some tools insist on writing beside their credentials.
    rules.addAll("emptied", this.#known.secrets);
    rules.addAll("writable", this.#ownerWritable);
    rules.addAll("hidden", [...this.#ownerHidden, ...this.#checkouts, ...this.#factory]);
    this.#showToolchains(rules);
    rules.addAll("writable", paths([cwd, ...(access.writable ?? [])]));
    rules.addAll(
      "readable",
      paths(access.visible).filter((path) => conceals(rules.at(locate(path).path)) || conceals(rules.at(path))),
    );
    rules.addAll("readable", [join(this.#places.clone, "objects"), ...paths(access.path), ...paths(access.readable)]);
    rules.addAll("hidden", paths(access.hidden));
    return rules;
  }

  /** A file that holds the text, to be shown in place of another. */
  standIn(text: string): string {
    const file = join(this.folder, `copy-${digest(text)}`);
    if (existsSync(file)) return file;
    const draft = join(this.folder, randomUUID());
    makePrivateFolder(this.folder);
    writeFileSync(draft, text, { mode: 0o600 });
    renameSync(draft, file);
    return file;
  }

  #redact(rules: Rules, { path, redact, variable }: SettingsFile): void {
    const text = readIfAllowed(path);
    if (text === undefined) return;
    const harmless = redact(text);
    if (harmless === text) rules.add({ path, reach: "readable" });
    else rules.add({ path, reach: "replaced", source: this.standIn(harmless), variable });
  }

  /** Programs and their libraries, where they lie inside something concealed; never the concealed folder itself. */
  #showToolchains(rules: Rules): void {
    const isInner = (path: string): boolean => {
      const real = locate(path).path;
      if (this.#factory.some((folder) => contains(folder, real)) || rules.at(real)?.path === real) return false;
      return conceals(rules.at(real)) || conceals(rules.at(path));
    };
    const named = PATH_VARIABLES.map((name) => process.env[name] ?? "").filter((path) => isAbsolute(path));
    for (const path of [...named, ...programFolders(), dirname(process.execPath)].filter(isInner)) {
      const prefix = dirname(locate(path).path);
      const parts = basename(path) === "bin" ? TOOLCHAIN_PARTS.map((part) => join(prefix, part)) : [];
      const beside = basename(prefix) === "node_modules" ? [prefix] : parts;
      rules.addAll("readable", [path, ...(isInner(prefix) ? beside.filter(isInner) : [])]);
    }
  }

  #makeCaches(): void {
    for (const { path, of } of this.#known.caches) {
      if (!of || existsSync(path) || !findOnPath(of)) continue;
      try {
        mkdirSync(path, { recursive: true });
      } catch {
        // Then the tool has no cache outside the sandbox either.
      }
    }
  }
}

const expandHome = (path: string): string => path.replace(/^~(?=$|\/)/, () => homedir());

/** A path as the config gives it: from the home folder, from the checkout, or absolute. */
export const ownerPath = ({ checkout }: Places, path: string): string => resolve(checkout, expandHome(path));

/** For a linked worktree or a submodule: its git folder, and the main checkout that holds that. */
function linkedRepository(checkout: string): string[] {
  const link = /^gitdir: (.+)/.exec(readIfAllowed(join(checkout, ".git")) ?? "")?.[1];
  if (!link) return [];
  const own = resolve(checkout, link);
  const common = resolve(own, readIfAllowed(join(own, "commondir"))?.trim() ?? ".");
  return [basename(common) === ".git" ? dirname(common) : common];
}

function readIfAllowed(path: string): string | undefined {
  try {
    return existsSync(path) ? readFileSync(path, "utf8") : undefined;
  } catch {
    return undefined;
  }
}

import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { digest } from "../../common/digest.ts";
import type { Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import { makePrivateFolder } from "../../config/paths.ts";
import type { ConfinedSpec } from "../process/process.ts";
import { findOnPath, programFolders } from "../process/programs.ts";
import { PATH_VARIABLES } from "./environment.ts";
import { knownPaths, type SettingsFile } from "./known-paths.ts";
import { conceals, contains, futurePath, locate, Rules } from "./rules.ts";

export interface PolicyOptions {
  settings: Exclude<Config["sandbox"], "off">;
  paths: Paths;
  runtimeFolder: string;
}

const TOOLCHAIN_PARTS = ["lib", "lib64", "libexec", "include", "share", "pyvenv.cfg"];

/** Decides what a step can reach. It looks at the disk anew each time, so a login made during the night is hidden too. */
export class Policy {
  /** The sandbox's own files. */
  readonly folder: string;
  readonly #paths: Paths;
  readonly #known = knownPaths(process.env);
  readonly #ownerHidden: string[];
  readonly #ownerWritable: string[];
  readonly #factory: string[];
  readonly #checkouts: string[];

  constructor({ settings, paths, runtimeFolder }: PolicyOptions) {
    const expand = (path: string): string => ownerPath(paths, path);
    this.folder = join(paths.state, "sandbox");
    this.#paths = paths;
    this.#ownerHidden = settings.hide.map(expand);
    this.#ownerWritable = settings.writable.map(expand);
    this.#factory = [paths.home, runtimeFolder].map(futurePath);
    this.#checkouts = [paths.checkout, ...linkedRepository(paths.checkout)];
    makePrivateFolder(this.folder);
    this.#makeCaches();
  }

  rulesFor({ cwd, access = {} }: ConfinedSpec): Rules {
    const absolute = (list: string[] = []): string[] => list.map((path) => resolve(cwd, expandHome(path)));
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
    rules.addAll("writable", absolute([cwd, ...(access.writable ?? [])]));
    rules.addAll(
      "readable",
      absolute(access.visible).filter((path) => conceals(rules.at(locate(path).path)) || conceals(rules.at(path))),
    );
    rules.addAll("readable", [
      join(this.#paths.clone, "objects"),
      ...absolute(access.path),
      ...absolute(access.readable),
    ]);
    rules.addAll("hidden", absolute(access.hidden));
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
export const ownerPath = ({ checkout }: Paths, path: string): string => resolve(checkout, expandHome(path));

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

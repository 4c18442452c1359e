import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { digest } from "../../common/digest.ts";
import type { Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import { makePrivateFolder } from "../../config/paths.ts";
import type { SandboxedSpec } from "../process/process.ts";
import { findOnPath, programFolders } from "../process/programs.ts";
import { PATH_VARIABLES } from "./environment.ts";
import { knownPaths, type SettingsFile } from "./known-paths.ts";
import { contains, isConcealed, MountRules, realPathIfCreated, resolvePath } from "./mount-rules.ts";

export interface SandboxPolicyOptions {
  settings: Exclude<Config["sandbox"], "off">;
  paths: Paths;
  runtimeFolder: string;
}

const TOOLCHAIN_PARTS = ["lib", "lib64", "libexec", "include", "share", "pyvenv.cfg"];

/** Decides what a step can access. It checks the disk for each step, so a login made during the night is hidden too. */
export class SandboxPolicy {
  /** The sandbox's own files. */
  readonly folder: string;
  readonly #paths: Paths;
  readonly #known = knownPaths(process.env);
  readonly #ownerHidden: string[];
  readonly #ownerWritable: string[];
  readonly #factoryFolders: string[];
  readonly #checkouts: string[];

  constructor({ settings, paths, runtimeFolder }: SandboxPolicyOptions) {
    const expand = (path: string): string => resolveConfigPath(paths, path);
    this.folder = join(paths.state, "sandbox");
    this.#paths = paths;
    this.#ownerHidden = settings.hide.map(expand);
    this.#ownerWritable = settings.writable.map(expand);
    this.#factoryFolders = [paths.home, runtimeFolder].map(realPathIfCreated);
    this.#checkouts = [paths.checkout, ...findLinkedRepository(paths.checkout)];
    makePrivateFolder(this.folder);
    this.#makeCaches();
  }

  buildRules({ cwd, access = {} }: SandboxedSpec): MountRules {
    const absolute = (list: string[] = []): string[] => list.map((path) => resolve(cwd, expandHome(path)));
    const rules = new MountRules();
    const notHidden = (path: string): boolean => !this.#ownerHidden.some((hidden) => contains(hidden, path));
    rules.addAll("readable", [resolve(homedir()), ...this.#known.scripts.filter(notHidden)]);
    rules.addAll("emptied", ["/tmp", "/var/tmp", tmpdir()]);
    rules.addAll("scratch", this.#known.scratch.filter(notHidden));
    rules.addAll("writable", this.#known.caches.map(({ path }) => path).filter(notHidden));
    for (const file of this.#known.settings) if (notHidden(file.path)) this.#addSettingsFile(rules, file);
    // Some tools insist on writing beside their credentials.
    rules.addAll("emptied", this.#known.secrets);
    rules.addAll("writable", this.#ownerWritable);
    rules.addAll("hidden", [...this.#ownerHidden, ...this.#checkouts, ...this.#factoryFolders]);
    this.#exposeToolchains(rules);
    rules.addAll("writable", absolute([cwd, ...(access.writable ?? [])]));
    rules.addAll(
      "readable",
      absolute(access.visible).filter(
        (path) => isConcealed(rules.at(resolvePath(path).path)) || isConcealed(rules.at(path)),
      ),
    );
    rules.addAll("readable", [
      join(this.#paths.clone, "objects"),
      ...absolute(access.path),
      ...absolute(access.readable),
    ]);
    rules.addAll("hidden", absolute(access.hidden));
    return rules;
  }

  /** Returns a file that contains the text, to be mounted in place of another file. */
  writeSubstitute(text: string): string {
    const file = join(this.folder, `copy-${digest(text)}`);
    if (existsSync(file)) return file;
    const draft = join(this.folder, randomUUID());
    makePrivateFolder(this.folder);
    writeFileSync(draft, text, { mode: 0o600 });
    renameSync(draft, file);
    return file;
  }

  #addSettingsFile(rules: MountRules, { path, redact, variable }: SettingsFile): void {
    const text = readIfAllowed(path);
    if (text === undefined) return;
    const redacted = redact(text);
    if (redacted === text) rules.add({ path, access: "readable" });
    else rules.add({ path, access: "replaced", source: this.writeSubstitute(redacted), variable });
  }

  /** Makes programs and their libraries readable inside a concealed folder, but never that whole folder. */
  #exposeToolchains(rules: MountRules): void {
    const isInsideConcealed = (path: string): boolean => {
      const real = resolvePath(path).path;
      if (this.#factoryFolders.some((folder) => contains(folder, real)) || rules.at(real)?.path === real) return false;
      return isConcealed(rules.at(real)) || isConcealed(rules.at(path));
    };
    const named = PATH_VARIABLES.map((name) => process.env[name] ?? "").filter((path) => isAbsolute(path));
    for (const path of [...named, ...programFolders(), dirname(process.execPath)].filter(isInsideConcealed)) {
      const prefix = dirname(resolvePath(path).path);
      const parts = basename(path) === "bin" ? TOOLCHAIN_PARTS.map((part) => join(prefix, part)) : [];
      const beside = basename(prefix) === "node_modules" ? [prefix] : parts;
      rules.addAll("readable", [path, ...(isInsideConcealed(prefix) ? beside.filter(isInsideConcealed) : [])]);
    }
  }

  #makeCaches(): void {
    for (const { path, program } of this.#known.caches) {
      if (!program || existsSync(path) || !findOnPath(program)) continue;
      try {
        mkdirSync(path, { recursive: true });
      } catch {
        // Then the tool has no cache outside the sandbox either.
      }
    }
  }
}

const expandHome = (path: string): string => path.replace(/^~(?=$|\/)/, () => homedir());

/** Resolves a path from the config, which starts with `~`, is relative to the checkout, or is absolute. */
export const resolveConfigPath = ({ checkout }: Paths, path: string): string => resolve(checkout, expandHome(path));

/** For a linked worktree or a submodule: its git folder, and the main checkout that holds that. */
function findLinkedRepository(checkout: string): string[] {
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

import { posix } from "node:path";
import { type Command, resolvePath } from "../../../../gates/contract/commands.ts";
import { findOnPath, isFile } from "../../../../lanes/process/programs.ts";
import type { Project } from "../project.ts";

const BUILTIN =
  /^(\[|\[\[|:|\.|echo|printf|test|true|false|exit|return|export|unset|set|shopt|source|read|eval|exec|wait|trap|kill|command|type|local|declare|shift|break|continue|umask|ulimit|pwd|time)$/;
const CARGO_OWN = /^(-|\+|(build|check|test|run|doc|bench|fetch|tree|metadata|package|update|clean|rustc|rustdoc)$)/;
const PYTHON_DECLARATIONS = /(^|\/)(pyproject\.toml|setup\.(py|cfg)|(uv|poetry)\.lock|[^/]*requirements.*\.txt)$/;
/** Programs that have not the name of their system package. */
const PACKAGE_OF: Record<string, string> = {
  rg: "ripgrep",
  fd: "fd-find",
  protoc: "protobuf-compiler",
  dot: "graphviz",
};

/** What the earlier commands of a job installed. */
export interface Installed {
  /** The text of the installs that were kept, and of those that were left out. */
  kept: string;
  dropped: string;
  hasVenv: boolean;
  isAvailable(program: string): boolean;
}

export const isInstalled = (program: string): boolean => findOnPath(program) !== undefined;

const mentions = (source: string, word: string) => source.split(/[^\w.+-]+/).includes(word);

/** The program of a command, if this machine lacks it and the job does not provide it. */
export function missingProgram(project: Project, command: Command, installed: Installed, isInScript: boolean) {
  const [first = "", second = "-"] = command.words.filter((word) => !/^(\w+=|(env|time|exec)$)/.test(word));
  const program =
    first === "cargo" && installed.isAvailable(first) && !CARGO_OWN.test(second) ? `cargo-${second}` : first;
  if (!program || BUILTIN.test(program) || program.includes("§")) return undefined;
  // Browser tests do not name the browser that CI installs for them.
  const browser = /google-chrome|chromium|firefox/.exec(installed.dropped)?.[0];
  const usesBrowser = /test:system|spec\/system|e2e/.test(command.words.join(" "));
  if (browser && usesBrowser && !installed.isAvailable(browser)) return browser;
  if (program.includes("/")) {
    if (posix.isAbsolute(program)) return isInScript || isFile(program) ? undefined : program;
    const script = project.read(resolvePath(command.folder, program) ?? "");
    const [, interpreter] = /^#! ?\/usr\/bin\/env (\w+)/.exec(script) ?? [];
    const needed = /(mvnw|gradlew)$/.test(program) ? "java" : interpreter;
    return needed && !installed.isAvailable(needed) ? needed : undefined;
  }
  if (installed.isAvailable(program)) return undefined;
  // A script may call its own functions, or look for a program first. Only what CI installs for it is surely needed.
  if (isInScript) {
    const isDependency = project.readAll(/(^|\/)package\.json$/).includes(`"${program}":`);
    return mentions(installed.dropped, PACKAGE_OF[program] ?? program) && !isDependency ? program : undefined;
  }
  if (!installed.hasVenv) return program;
  const declared = `python python3 pip pip3 ${installed.kept} ${project.readAll(PYTHON_DECLARATIONS)}`.toLowerCase();
  return [program, program.split("-")[0] ?? ""].some((name) => mentions(declared, name)) ? undefined : program;
}

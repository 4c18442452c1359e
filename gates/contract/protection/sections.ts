import { posix } from "node:path";
import { parse as parseYaml } from "yaml";
import type { Part } from "../definitions/trail.ts";

type Fields = Record<string, unknown>;

const PACKAGE_TOOLS =
  "jest mocha ava tap c8 nyc vitest jasmine eslintConfig prettier xo standard stylelint tsd typeCoverage wireit husky simple-git-hooks lint-staged";
const PYTHON_TOOLS =
  "pytest coverage mypy pyright basedpyright ty pyrefly ruff pylint flake8 black isort bandit tox nox pydocstyle poe taskipy pdm.scripts";
const INI_TOOLS =
  /^\[(tool:pytest|pytest|flake8|mypy|coverage:|pylint|pycodestyle|pydocstyle|isort|tox:|testenv|aliases)/;
const PNPM_SETTINGS = "scriptShell shellEmulator nodeOptions enablePrePostScripts ignoreScripts pnpmfile";
/** Attributes under which a checkout or an export differs from the tree that was judged. */
const REWRITING_ATTRIBUTE = /\s[-!]?(filter|ident|working-tree-encoding|export-ignore|export-subst|merge)(=|\s|$)/;

export const fieldsOf = (value: unknown): Fields => (typeof value === "object" && value !== null ? { ...value } : {});

/** A file that does not parse has no fields, so that breaking it counts as removing them. */
const lenient =
  (parse: (text: string) => unknown) =>
  (text: string): Fields => {
    try {
      return fieldsOf(parse(text.replace(/^\uFEFF/, "")));
    } catch {
      return {};
    }
  };

export const jsonFields = lenient(JSON.parse);
export const yamlFields = lenient((text) => parseYaml(text, { logLevel: "error" }));

/** The parts that configure tools, in a file that also holds ordinary things such as dependencies. */
export async function toolSections(path: string): Promise<Part[]> {
  const name = posix.basename(path);
  if (name === "package.json") return keyed(jsonFields, PACKAGE_TOOLS);
  if (name === "deno.json") return keyed(jsonFields, "lint test fmt compilerOptions exclude");
  if (name === "pnpm-workspace.yaml") return keyed(yamlFields, PNPM_SETTINGS);
  if (name === "pyproject.toml") return keyed(await tomlReader(), PYTHON_TOOLS.replace(/\S+/g, "tool.$&"));
  if (name === "Cargo.toml")
    return keyed(
      await tomlReader(),
      "lints.rust lints.clippy workspace.lints profile.test lib.test lib.harness lib.doctest package.autotests",
    );
  if (name === "setup.cfg") {
    const sections = (text: string) => text.split(/^(?=\[)/m).filter((section) => INI_TOOLS.test(section));
    return [{ name: "a tool's section", read: (text) => sections(text).flatMap(meaningfulLines) }];
  }
  if (name === ".gitattributes") {
    const rewrites = (line: string) => REWRITING_ATTRIBUTE.test(line);
    return [{ name: "an attribute that rewrites files", read: (text) => meaningfulLines(text).filter(rewrites) }];
  }
  if (/^vite\.config\.[cm]?[jt]s$/.test(name)) {
    return [{ name: "a config that holds Vitest's", read: (text) => /\btest["']?\s*[:,]|vitest/.test(text) && text }];
  }
  return [];
}

const tomlReader = async (): Promise<(text: string) => Fields> => lenient((await import("smol-toml")).parse);

function keyed(parse: (text: string) => Fields, keys: string): Part[] {
  const parsed = new Map<string, Fields>();
  return keys.split(" ").map((key) => ({
    name: `"${key}"`,
    read: (text) => {
      if (!parsed.has(text)) parsed.set(text, parse(text));
      return key.split(".").reduce<unknown>((value, field) => fieldsOf(value)[field], parsed.get(text));
    },
  }));
}

const meaningfulLines = (text: string): string[] =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => !/^([#;]|$)/.test(line));

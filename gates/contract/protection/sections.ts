import { posix } from "node:path";
import { parse as parseYaml } from "yaml";
import type { Section } from "../definitions/tracer.ts";

type Fields = Record<string, unknown>;

const PACKAGE_TOOLS =
  "jest mocha ava tap c8 nyc vitest jasmine eslintConfig prettier xo standard stylelint tsd typeCoverage wireit husky simple-git-hooks lint-staged";
const PYTHON_TOOLS =
  "pytest coverage mypy pyright basedpyright ty pyrefly ruff pylint flake8 black isort bandit tox nox pydocstyle poe taskipy pdm.scripts";
const INI_TOOLS =
  /^\[(tool:pytest|pytest|flake8|mypy|coverage:|pylint|pycodestyle|pydocstyle|isort|tox:|testenv|aliases)/;
const PNPM_SETTINGS = "scriptShell shellEmulator nodeOptions enablePrePostScripts ignoreScripts pnpmfile";
/** Attributes under which a checkout or an export differs from the tree that was checked. */
const REWRITING_ATTRIBUTE = /\s[-!]?(filter|ident|working-tree-encoding|export-ignore|export-subst|merge)(=|\s|$)/;
/** Attributes that decide whether reviewers are shown a file. */
const HIDING_ATTRIBUTE = /\s[-!]?(linguist-generated(=|\s|$)|diff(\s|$))/;

export const fieldsOf = (value: unknown): Fields => (typeof value === "object" && value !== null ? { ...value } : {});

/** A file that does not parse has no fields, so that breaking it counts as removing them. */
const ignoreParseErrors =
  (parse: (text: string) => unknown) =>
  (text: string): Fields => {
    try {
      return fieldsOf(parse(text.replace(/^\uFEFF/, "")));
    } catch {
      return {};
    }
  };

export const jsonFields = ignoreParseErrors(JSON.parse);
export const yamlFields = ignoreParseErrors((text) => parseYaml(text, { logLevel: "error" }));

/** The sections that configure tools, in a file that also holds ordinary things such as dependencies. */
export async function findToolSections(path: string): Promise<Section[]> {
  const name = posix.basename(path);
  if (name === "package.json") return sectionsByKey(jsonFields, PACKAGE_TOOLS);
  if (name === "deno.json") return sectionsByKey(jsonFields, "lint test fmt compilerOptions exclude");
  if (name === "pnpm-workspace.yaml") return sectionsByKey(yamlFields, PNPM_SETTINGS);
  if (name === "pyproject.toml") return sectionsByKey(await loadTomlParser(), PYTHON_TOOLS.replace(/\S+/g, "tool.$&"));
  if (name === "Cargo.toml")
    return sectionsByKey(
      await loadTomlParser(),
      "lints.rust lints.clippy workspace.lints profile.test lib.test lib.harness lib.doctest package.autotests",
    );
  if (name === "setup.cfg") {
    const sections = (text: string) => text.split(/^(?=\[)/m).filter((section) => INI_TOOLS.test(section));
    return [{ name: "a tool's section", read: (text) => sections(text).flatMap(meaningfulLines) }];
  }
  if (name === ".gitattributes") {
    const rewrites = (line: string) => REWRITING_ATTRIBUTE.test(line);
    const hides = (line: string) => HIDING_ATTRIBUTE.test(line);
    return [
      { name: "an attribute that rewrites files", read: (text) => meaningfulLines(text).filter(rewrites) },
      { name: "an attribute that marks files as generated", read: (text) => meaningfulLines(text).filter(hides) },
    ];
  }
  if (/^vite\.config\.[cm]?[jt]s$/.test(name)) {
    return [{ name: "a config with Vitest settings", read: (text) => /\btest["']?\s*[:,]|vitest/.test(text) && text }];
  }
  return [];
}

const loadTomlParser = async (): Promise<(text: string) => Fields> =>
  ignoreParseErrors((await import("smol-toml")).parse);

function sectionsByKey(parse: (text: string) => Fields, keys: string): Section[] {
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

import { fieldsOf, jsonFields, yamlFields } from "../../../gates/contract/protection/sections.ts";
import type { Project } from "./project.ts";

/** The types of commitlint's config-conventional. */
export const CONVENTIONAL_TYPES = "build chore ci docs feat fix perf refactor revert style test".split(" ");

/** A rule of the form `type(scope): subject`. */
export interface SubjectRule {
  types: string[];
  needsScope: boolean;
  scopes?: string[];
  /** The words after the colon may start with a capital, which config-conventional forbids. */
  allowsCapital: boolean;
}

const CONFIG_FILES = /^(\.config\/)?(\.?commitlintrc(\.\w+)?|commitlint\.config\.\w+)$/;

/** The rule in the project's commitlint config, if that can be read without running it. */
export function readCommitlint(project: Project): SubjectRule | undefined {
  const file = project.files.find((path) => CONFIG_FILES.test(path));
  const text = file ? project.read(file) : JSON.stringify(jsonFields(project.read("package.json")).commitlint ?? {});
  const isCode = /\.[cm]?[jt]s$/.test(file ?? "");
  const rule = (name: string): unknown[] | undefined => {
    const setting = isCode ? arrayInCode(text, name) : fieldsOf(yamlFields(text).rules)[name];
    return Array.isArray(setting) ? setting : undefined;
  };
  const isEnforced = (name: string, when: string) =>
    /^2$|Error$/.test(String(rule(name)?.[0])) && rule(name)?.[1] === when;
  const choices = (name: string): string[] | undefined => {
    const values = isEnforced(name, "always") ? rule(name)?.[2] : undefined;
    const areWords = Array.isArray(values) && values.length > 0 && values.every((one) => /^[\w@][\w./-]*$/.test(one));
    return areWords ? values.map(String) : undefined;
  };
  const isAngular = text.includes("config-angular");
  const inherited = CONVENTIONAL_TYPES.filter((type) => !isAngular || type !== "chore");
  const inherits = (isAngular || text.includes("config-conventional")) && !isEnforced("type-enum", "always");
  const types = choices("type-enum") ?? (inherits ? inherited : undefined);
  return (
    types && {
      types,
      needsScope: isEnforced("scope-empty", "never"),
      scopes: choices("scope-enum"),
      allowsCapital: false,
    }
  );
}

/** An array of plain values reads the same in JavaScript and YAML. */
function arrayInCode(code: string, key: string): unknown {
  const plain = code.replace(/(?<=^|\s)\/\/.*/gm, "");
  const [, array] = new RegExp(`["']${key}["']\\s*:\\s*(\\[[^[\\]]*(?:\\[[^[\\]]*\\][^[\\]]*)?\\])`).exec(plain) ?? [];
  return array && yamlFields(`value: ${array.replace(/\s+/g, " ")}`).value;
}

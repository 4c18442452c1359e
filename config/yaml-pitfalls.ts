import { type Document, isMap, isScalar, isSeq, type Scalar } from "yaml";
import type { AddConfigProblem } from "./config.ts";

const LISTS = /^(protect|copy|keep|tiers\.\w+|review\.reviewers|sandbox\.\w+|agents\..+\.env|gates\..+\.ignores)$/;
const GLOBS = /^(protect|review\.zones|gates\..+\.ignores)(\.|$)/;
const VARIABLES = /^(sandbox|agents\..+)\.env(\.\d+)?$/;
/** No formatter wraps a line this short, so such a line break is more likely the start of a second command. */
const SHORT_LINE = 50;

/** Characters that come with text pasted from a word processor or a web page. They are allowed in a quoted value. */
const PASTED: [RegExp, string][] = [
  [/(^|[\s=])[“”„‘’]|[“”]$/, "has curly quotes, which do not work as quotes. Use straight ones"],
  [/(^|\s)[–—−][\w-]/, "has a long dash where an option starts. Use - or --"],
  [/[\u00a0\u2000-\u200b\u202f\u2060\u3000\ufeff]/, "has a no-break or invisible space. Type it again"],
];

/** Finds valid YAML that does not mean what its writer probably intended, and that the schema would accept. */
export function findYamlPitfalls(document: Document, text: string, addProblem: AddConfigProblem): void {
  const walk = (node: unknown, path: PropertyKey[]): void => {
    if (isSeq(node)) for (const [at, item] of node.items.entries()) walk(item, [...path, at]);
    if (isScalar(node)) {
      const problem = findScalarProblem(node, path.join("."), text);
      if (problem) addProblem(path, `${problem}.`);
    }
    if (!isMap(node)) return;
    for (const { key, value } of node.items) {
      if (!isScalar(key)) continue;
      const inner = [...path, String(key.value)];
      const pasted = findPastedCharacter(key);
      if (pasted) addProblem(inner, `${pasted}.`);
      else if (node.flow && value === null)
        addProblem(inner, "has no value. Inside { }, quote a value that holds a comma.");
      else walk(value, inner);
    }
  };
  walk(document.contents, []);
}

const findPastedCharacter = ({ type, source = "" }: Scalar): string | undefined =>
  type === "PLAIN" ? PASTED.find(([pattern]) => pattern.test(source))?.[1] : undefined;

function findScalarProblem(node: Scalar, path: string, text: string): string | undefined {
  const value = String(node.value);
  const written = node.type === "PLAIN" ? text.slice(node.range?.[0], node.range?.[1]) : "";
  if (node.tag === "!") return "starts with !, which YAML drops, so the command would do the opposite. Quote it";
  if (written === "~" && path.startsWith("sandbox.")) return 'is ~, which YAML reads as nothing. Write "~"';
  if (node.value === null) return /^gates\.[^.]+$/.test(path) ? "has no command. Give it one, or remove it" : undefined;
  const [, line = "", next] = /^(.*[^\s&|;\\])\s*\n\s*(\w\S*)/.exec(written) ?? [];
  if (next && line.length + next.length < SHORT_LINE)
    return `runs on into the next line, and reads as "${line} ${next}...". Join commands with &&, or fix the indent`;
  if (LISTS.test(path) && written.replace(/\{[^{}]*\}/g, "").includes(","))
    return "is one entry with a comma in it. Write a list: [a, b]";
  // The message leaves out the value, because it may be a secret API key.
  if (VARIABLES.test(path) && !/^[A-Za-z_][\w()]*$/.test(value))
    return "is not a variable's name. Give the name alone, such as API_KEY, and set its value in your shell";
  if (GLOBS.test(path) && !value.includes("/") && /\w\\[\w*]/.test(value))
    return "has a backslash between folders. Use /";
  if (path === "branch" && /^(origin|refs\/heads)\//.test(value)) return `is "${value}". Give the branch's name alone`;
  return findPastedCharacter(node);
}

import { type Document, isMap, isScalar, isSeq, type Scalar } from "yaml";
import type { ReportProblem } from "./config.ts";

const LISTS = /^(protect|copy|keep|tiers\.\w+|review\.reviewers|sandbox\.\w+|agents\..+\.env|gates\..+\.ignores)$/;
const GLOBS = /^(protect|review\.zones|gates\..+\.ignores)(\.|$)/;
const VARIABLES = /^(sandbox|agents\..+)\.env(\.\d+)?$/;
/** No formatter breaks a line that would have fitted in this. */
const SHORT_LINE = 50;

/** What a word processor or a web page leaves in pasted text. In quotes, it is taken as meant. */
const PASTED: [RegExp, string][] = [
  [/(^|[\s=])[“”„‘’]|[“”]$/, "has curly quotes, which quote nothing. Use straight ones"],
  [/(^|\s)[–—−][\w-]/, "has a long dash where an option starts. Use - or --"],
  [/[\u00a0\u2000-\u200b\u202f\u2060\u3000\ufeff]/, "has a no-break or invisible space. Type it again"],
];

/** Refuses valid YAML that means something other than its writer thinks, where the schema could not tell. */
export function findMisreads(document: Document, text: string, complain: ReportProblem): void {
  const walk = (node: unknown, path: PropertyKey[]): void => {
    if (isSeq(node)) for (const [at, item] of node.items.entries()) walk(item, [...path, at]);
    if (isScalar(node)) {
      const fault = faultOf(node, path.join("."), text);
      if (fault) complain(path, `${fault}.`);
    }
    if (!isMap(node)) return;
    for (const { key, value } of node.items) {
      if (!isScalar(key)) continue;
      const [inner, pasted] = [[...path, String(key.value)], pastedIn(key)];
      if (pasted) complain(inner, `${pasted}.`);
      else if (node.flow && value === null)
        complain(inner, "has no value. Inside { }, quote a value that holds a comma.");
      else walk(value, inner);
    }
  };
  walk(document.contents, []);
}

const pastedIn = ({ type, source = "" }: Scalar): string | undefined =>
  type === "PLAIN" ? PASTED.find(([pattern]) => pattern.test(source))?.[1] : undefined;

function faultOf(node: Scalar, path: string, text: string): string | undefined {
  const value = String(node.value);
  const written = node.type === "PLAIN" ? text.slice(node.range?.[0], node.range?.[1]) : "";
  if (node.tag === "!") return "starts with !, which YAML drops, so the command would do the opposite. Quote it";
  if (written === "~" && path.startsWith("sandbox.")) return 'is ~, which YAML reads as nothing. Write "~"';
  if (node.value === null) return /^gates\.[^.]+$/.test(path) ? "has no command. Give it one, or remove it" : undefined;
  const [, line = "", next] = /^(.*[^\s&|;\\])\s*\n\s*(\w\S*)/.exec(written) ?? [];
  if (next && line.length + next.length < SHORT_LINE)
    return `runs on into the next line, and reads as "${line} ${next}...". Join commands with &&, or mend the indent`;
  if (LISTS.test(path) && written.replace(/\{[^{}]*\}/g, "").includes(","))
    return "is one entry with a comma in it. Write a list: [a, b]";
  // The value is not repeated, as it may be the key itself.
  if (VARIABLES.test(path) && !/^[A-Za-z_][\w()]*$/.test(value))
    return "is not a variable's name. Give the name alone, such as API_KEY, and set its value in your shell";
  if (GLOBS.test(path) && !value.includes("/") && /\w\\[\w*]/.test(value))
    return "has a backslash between folders. Use /";
  if (path === "branch" && /^(origin|refs\/heads)\//.test(value)) return `is "${value}". Give the branch's name alone`;
  return pastedIn(node);
}

import type { z } from "zod";
import { didYouMean } from "../common/errors.ts";
import type { AddConfigProblem } from "./config.ts";
import { configJsonSchema, type JsonSchema, longForm } from "./json-schema.ts";

/** Turns one of zod's validation issues into a plain message for the owner. */
export function explainIssue(issue: z.core.$ZodIssue, addProblem: AddConfigProblem): void {
  if (issue.code === "invalid_union") {
    const inner = issue.errors.flat().filter((one) => one.path.length > 0 || one.code === "unrecognized_keys");
    for (const one of inner) explainIssue({ ...one, path: [...issue.path, ...one.path] }, addProblem);
    if (inner.length > 0) return;
  }
  if (issue.code === "unrecognized_keys") {
    const known = keysAt(issue.path);
    for (const key of issue.keys) {
      const hint = suggestPlacement(key) || didYouMean(key, known) || ` Use: ${known.join(", ")}.`;
      addProblem([...issue.path, key], `is not a setting.${hint}`);
    }
    return;
  }
  addProblem(issue.path, `${describeFound(issue)}: ${describeExpected(issue)}`);
}

function describeFound({ input, code }: z.core.$ZodIssue): string {
  if (["string", "number", "boolean"].includes(typeof input)) return `is ${JSON.stringify(input).slice(0, 200)}`;
  if (code !== "invalid_type") return "is not valid";
  return input === undefined ? "is missing" : `is a ${Array.isArray(input) ? "list" : "map"}`;
}

function describeExpected(issue: z.core.$ZodIssue): string {
  const { input, path, message } = issue;
  const zodMessage = `${message.replace(/^(Invalid \w+|Too \w+): /, "")}.`;
  if (issue.code === "invalid_value") return zodMessage + didYouMean(String(input), issue.values.map(String));
  if (String(path) === "sandbox") return `${zodMessage} It is on unless you write: sandbox: off`;
  if (issue.code !== "invalid_type" || !message.startsWith("Invalid input")) return zodMessage;
  const isCommand = issue.expected === "string" || (path[0] === "gates" && path.length === 2);
  if (isCommand && Array.isArray(input))
    return "needs a single string. Join commands with &&, and quote one that starts with [.";
  const expectations: Record<string, string> = {
    string: input === undefined ? "needs a value." : "needs text. Put it in quotes.",
    number: "needs a plain number such as 2 or 0.8, with no quotes or unit.",
    int: "needs a whole number.",
    boolean: "needs true or false.",
    array: "needs a list, such as [a, b].",
  };
  if (issue.expected === "object") return `needs \`key: value\` lines, of: ${keysAt(path).join(", ")}.`;
  return expectations[issue.expected] ?? zodMessage;
}

let schema: JsonSchema | undefined;

function keysAt(path: PropertyKey[]): string[] {
  schema ??= configJsonSchema();
  let node = schema;
  for (const key of path) {
    node = longForm((node.properties?.[String(key)] ?? node.items ?? node.additionalProperties ?? {}) as JsonSchema);
  }
  const named = (node.propertyNames as JsonSchema | undefined)?.enum?.map(String) ?? [];
  return [...Object.keys(node.properties ?? {}), ...named];
}

/** A valid key in the wrong place usually means a wrong indent, so say where it belongs. */
function suggestPlacement(key: string): string {
  const top = keysAt([]);
  if (top.includes(key)) return " It belongs at the top level, with no indent.";
  const sections = top.filter((section) => keysAt([section]).includes(key));
  return sections.length === 1 ? ` It belongs under \`${sections[0]}\`, indented.` : "";
}

import { join } from "node:path";
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import type { z } from "zod";
import { CONFIG_FILE, type Complain, type Config, resolveConfig } from "./config.ts";
import { configJsonSchema, type JsonSchema, longForm } from "./json-schema.ts";
import { configSchema } from "./schema.ts";
import { readTextFile } from "./text-file.ts";
import { didYouMean, messageOf, UserError } from "./user-error.ts";

export function loadConfig(checkout: string): Config {
  const text = readTextFile(join(checkout, CONFIG_FILE), { megabytes: 1, what: "a config" });
  if (text === undefined) throw new UserError(`There is no ${CONFIG_FILE} in ${checkout}. Run: nightmill init`);
  return parseConfig(text);
}

export function parseConfig(text: string): Config {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const at = (offset: number) => `${CONFIG_FILE}:${lineCounter.linePos(offset).line}`;
  const [broken] = [...document.errors, ...document.warnings];
  if (broken) {
    const hint = 'Indent with spaces, give each key once, and quote a value that holds ": " or starts with * ! or @.';
    throw new UserError(`${at(broken.pos[0])}: ${broken.message}. ${hint}`);
  }
  const problems: string[] = [];
  const complain: Complain = (path, message) => {
    problems.push(`${at(offsetOf(document, path))}: ${path.join(".") || "the file"} ${message}`);
  };
  const parsed = configSchema.safeParse(valuesOf(document), { reportInput: true });
  for (const issue of parsed.error?.issues ?? []) explain(issue, complain);
  const config = parsed.data && resolveConfig(parsed.data, complain);
  if (!config || problems.length > 0) throw new UserError(problems.slice(0, 20).join("\n"));
  return config;
}

function valuesOf(document: Document): unknown {
  try {
    // A key left without a value, as when its entries are commented out, takes its default.
    return document.toJS({ reviver: (_, value) => (value === null ? undefined : value) }) ?? {};
  } catch (error) {
    throw new UserError(`${CONFIG_FILE}: ${messageOf(error)}. Quote a value that starts with *.`);
  }
}

function explain(issue: z.core.$ZodIssue, complain: Complain): void {
  if (issue.code === "invalid_union") {
    const inner = issue.errors.flat().filter((one) => one.path.length > 0 || one.code === "unrecognized_keys");
    for (const one of inner) explain({ ...one, path: [...issue.path, ...one.path] }, complain);
    if (inner.length > 0) return;
  }
  if (issue.code === "unrecognized_keys") {
    const known = keysAt(issue.path);
    for (const key of issue.keys) {
      complain([...issue.path, key], `is not a setting.${didYouMean(key, known) || ` Use: ${known.join(", ")}.`}`);
    }
    return;
  }
  const found = ["string", "number", "boolean"].includes(typeof issue.input) ? `is ${JSON.stringify(issue.input)}` : "";
  const hint = issue.code === "invalid_value" ? didYouMean(String(issue.input), issue.values.map(String)) : "";
  const state = issue.input === undefined && issue.code === "invalid_type" ? "is missing" : found || "is not valid";
  complain(issue.path, `${state}: ${issue.message.replace(/^(Invalid \w+|Too \w+): /, "")}.${hint}`);
}

function keysAt(path: PropertyKey[]): string[] {
  let node = configJsonSchema();
  for (const key of path) {
    node = longForm((node.properties?.[String(key)] ?? node.items ?? node.additionalProperties ?? {}) as JsonSchema);
  }
  return Object.keys(node.properties ?? {}).concat(
    (node.propertyNames as JsonSchema | undefined)?.enum?.map(String) ?? [],
  );
}

/** Where the deepest part of the path that exists is written. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const key of path) {
    const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.value === key) : undefined;
    node = isSeq(node) ? node.items[Number(key)] : pair?.value;
    const written = pair?.key ?? node;
    if (isNode(written) && written.range) offset = written.range[0];
  }
  return offset;
}

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { configJsonSchema, longForm } from "../../config/json-schema.ts";
import { parseConfig } from "../../config/load.ts";

const PAGE = fileURLToPath(new URL("../../docs/configuration.md", import.meta.url));
const TABLE = /(?<=<!-- Generated from config\/schema.ts.*-->\n\n)(\|.*\n)*/;
const page = readFileSync(PAGE, "utf8");
const code = (value) => `\`${Array.isArray(value) ? `[${value.join(", ")}]` : value}\``;

function typeOf(node) {
  if (node.anyOf) {
    const types = node.anyOf.map(typeOf);
    // A single string is short for a list with one entry.
    return (types[0] === "list" && types[1] === "text" ? ["list"] : types).join(" or ");
  }
  if ("const" in node) return code(node.const);
  if (node.enum) return node.enum.map(code).join(", ");
  if (node.pattern?.includes("ms|")) return "duration";
  const least = node.minimum ?? (node.exclusiveMinimum === undefined ? undefined : `above ${node.exclusiveMinimum}`);
  if (least !== undefined) return node.maximum < 2 ** 31 ? `${least} to ${node.maximum}` : `${least} or more`;
  return { string: "text", array: "list", object: "map", boolean: "`true`, `false`" }[node.type] ?? node.type;
}

function defaultOf({ default: value, description = "" }, isRequired) {
  if (isRequired) return "required";
  // A default that the description explains depends on the machine.
  if (value === undefined || /by default/.test(description)) return "";
  return typeof value === "object" && Object.keys(value).length === 0 ? "" : code(value);
}

function rowsOf(written, path) {
  const node = longForm(written);
  if (node.items) return rowsOf(node.items, `${path}[]`);
  if (node.additionalProperties) return rowsOf(node.additionalProperties, `${path}.<name>`);
  return Object.entries(node.properties ?? {}).flatMap(([key, child]) => {
    const name = path ? `${path}.${key}` : key;
    const inner = rowsOf(child, name);
    if (!child.description && inner.length > 0) return inner;
    return [[code(name), typeOf(child), defaultOf(child, node.required?.includes(key)), child.description], ...inner];
  });
}

test("the reference table matches the schema; `npx vitest run tests/config -u` rewrites it", async () => {
  const rows = rowsOf(configJsonSchema(), "");
  expect(rows.filter((row) => !row[3])).toEqual([]);
  const lines = rows.map((row) => `| ${row.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |\n`);
  const table = `| Key | Value | Default | Meaning |\n|---|---|---|---|\n${lines.join("")}`;
  expect(page).toMatch(TABLE);
  await expect(page.replace(TABLE, () => table)).toMatchFileSnapshot(PAGE);
});

test("the page's examples are accepted, by Nightmill and by the editors' schema", () => {
  const editor = z.fromJSONSchema(configJsonSchema());
  const examples = [...page.matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => text);
  expect(examples.length).toBeGreaterThan(1);
  for (const text of examples) {
    expect(parseConfig(text).gates).not.toEqual([]);
    expect(editor.safeParse(parse(text)).error).toBeUndefined();
  }
  for (const wrong of [{ lane: 2 }, { notify: ["email"] }, { limits: { silence: 10 } }, { sandbox: false }]) {
    expect(editor.safeParse({ gates: { test: "x" }, ...wrong }).success).toBe(false);
  }
});

import type { Entry, Lockfile } from "./lockfile.ts";
import { asFields, asList, asText, type Fields, parseJson, parseYaml, refuse } from "./syntax.ts";

const INSTALLED = /(?:^|\/)node_modules\/((?:@[^/]+\/)?[^/]+)$/;
const USUAL_PLACE = /^(node_modules\/(@[\w.-]+\/)?\w[\w.-]*(\/|$))+$/;
const USUAL_PARENTS = /^((@[\w.-]+\/)?\w[\w.-]*\/)*$/;

/** Splits `@scope/name@range`. */
function splitName(text: string): [name: string, rest: string] {
  const at = text.indexOf("@", 1);
  return at < 0 ? [text, ""] : [text.slice(0, at), text.slice(at + 1)];
}

export function readNpm(text: string): Lockfile {
  const { packages, dependencies, ...rest } = parseJson(text);
  const entries: Entry[] = [];
  const workspaces: [string, unknown][] = [];
  for (const [place, value] of Object.entries(asFields(packages))) {
    const name = INSTALLED.exec(place)?.[1];
    const { version, ...fields } = asFields(value);
    const under = USUAL_PLACE.test(place) ? {} : { under: place.slice(0, place.lastIndexOf("node_modules/")) };
    if (name) entries.push({ name, version: asText(version), tables: [fields, under] });
    else workspaces.push([place, value]);
  }
  // Versions 1 and 2 of the format have this tree, and an old npm installs from it.
  const addTree = (tree: unknown): void => {
    for (const [name, value] of Object.entries(asFields(tree))) {
      const { version, dependencies: nested, ...fields } = asFields(value);
      entries.push({ name, version: asText(version), tables: [fields] });
      addTree(nested);
    }
  };
  addTree(dependencies);
  return { entries, rest: { ...rest, packages: Object.fromEntries(workspaces) } };
}

export async function readPnpm(text: string): Promise<Lockfile> {
  const { packages, snapshots, ...rest } = await parseYaml(text);
  const entries = new Map<string, Entry>();
  for (const [key, value] of [packages, snapshots].flatMap((table) => Object.entries(asFields(table)))) {
    // `/name/1.0.0_peers` until version 5 of the format, then `/name@1.0.0(peers)`, and since 9 without the slash.
    const [, name = key, version = "", peers] =
      /^\/((?:@[^/]+\/)?[^/@]+)\/([^_]+)(_.*)?$/.exec(key) ?? /^\/?(@?[^@]+)@([^(]+)(\(.*)?$/.exec(key) ?? [];
    const id = `${name}@${version}`;
    const entry = entries.get(id) ?? { name, version, tables: [] };
    entry.tables.push(asFields(value), peers ? { peers } : {});
    entries.set(id, entry);
  }
  return { entries: [...entries.values()], rest };
}

export async function readYarn(text: string): Promise<Lockfile> {
  const { __metadata, ...packages } = /^__metadata:/.test(text) ? await parseYaml(text) : parseYarn1(text);
  const entries = Object.entries(packages).map(([key, value]): Entry => {
    const wanted = key.split(", ").map((one) => one.replace(/^"(.*)"$/, "$1"));
    const [name] = splitName(wanted[0] ?? "");
    const { version, ...fields } = asFields(value);
    // A second name in the key makes this package stand in for another, so it keeps its `@`, and is shown.
    const ranges = wanted.map((one) => (one.startsWith(`${name}@`) ? one.slice(name.length + 1) : `${one}@`));
    return { name, version: asText(version), tables: [fields, { ranges }] };
  });
  return { entries, rest: __metadata ? { __metadata } : {} };
}

/** Yarn 1 writes `key value` and `key:` lines, indented by two spaces a level. */
function parseYarn1(text: string): Fields {
  const open: Fields[] = [Object.create(null)];
  const unquote = (word: string): string => (/^"[^"]*"$/.test(word) ? JSON.parse(word) : word);
  for (const line of text.split(/\r?\n/).filter(Boolean)) {
    const [, indent = "", table, key = "", value = ""] =
      /^((?: {2})*)(?:(\S.*):|("[^"]*"|[^\s"]+) ("[^"]*"|[^\s"]+))$/.exec(line) ?? refuse("an unknown line");
    const parent = open[indent.length / 2] ?? refuse("a line that is indented too far");
    const name = unquote(table ?? key);
    if (name in parent) refuse("a repeated key");
    open.length = indent.length / 2 + 1;
    parent[name] = table ? Object.create(null) : unquote(value);
    if (table) open.push(asFields(parent[name]));
  }
  return asFields(open[0]);
}

export function readBun(text: string): Lockfile {
  const { packages, ...rest } = parseJson(text);
  const entries = Object.entries(asFields(packages)).map(([place, value]): Entry => {
    const [id, ...details] = asList(value);
    const [name, version] = splitName(asText(id));
    const tables = details.map((detail, at): Fields => {
      if (typeof detail !== "string") return asFields(detail);
      return detail === "" ? {} : { [at === 0 ? "registry" : "integrity"]: detail };
    });
    const isOwnName = place.endsWith(name) && USUAL_PARENTS.test(place.slice(0, -name.length));
    return { name, version, tables: isOwnName ? tables : [...tables, { installedAs: place }] };
  });
  return { entries, rest };
}

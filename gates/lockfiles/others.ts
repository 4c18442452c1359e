import type { Entry, Lockfile } from "./lockfile.ts";
import { asFields, asList, asText, parseJson, parseToml, refuse } from "./syntax.ts";

const GEM_SOURCES = ["GEM", "GIT", "PATH", "PLUGIN SOURCE"];
const SOURCE_LINES_MAX = 20;

function toEntry(value: unknown): Entry {
  const { name, version, ...fields } = asFields(value);
  return { name: asText(name), version: asText(version), tables: [fields] };
}

/** Cargo, uv and Poetry all write a `[[package]]` table for each package. */
export async function readToml(text: string): Promise<Lockfile> {
  const { package: packages, ...rest } = await parseToml(text);
  const entries = asList(packages).map(toEntry);
  if (!asFields(rest.metadata).files) return { entries, rest };
  // Poetry before 1.3 kept the hashes apart, by the package's name.
  const { files, ...metadata } = asFields(rest.metadata);
  const hashes = new Map(Object.entries(asFields(files)));
  for (const { name, tables } of entries) tables.push({ files: hashes.get(name.toLowerCase()) ?? [] });
  const names = new Set(entries.map(({ name }) => name.toLowerCase()));
  const unclaimed = [...hashes].filter(([name]) => !names.has(name));
  return { entries, rest: { ...rest, metadata: { ...metadata, files: Object.fromEntries(unclaimed) } } };
}

export function readComposer(text: string): Lockfile {
  const { packages, "packages-dev": forDevelopment, ...rest } = parseJson(text);
  return { entries: [...asList(packages), ...asList(forDevelopment)].map(toEntry), rest };
}

export function readGoSum(text: string): Lockfile {
  const entries = text
    .split(/\r?\n/)
    .filter(Boolean)
    .map((line): Entry => {
      const [, name = "", version = "", isManifest, hash] =
        /^([\w.~/-]+) (v[\w.+-]+)(\/go\.mod)? (\S+)$/.exec(line) ?? refuse("an unknown line");
      return { name, version, tables: [isManifest ? { "go.mod": { hash } } : { hash }] };
    });
  return { entries, rest: {} };
}

export function readGemfileLock(text: string): Lockfile {
  const entries: Entry[] = [];
  const rest = new Map<string, string[]>();
  const keep = (title: string, line: string) => rest.get(title)?.push(line.trim()) ?? rest.set(title, [line.trim()]);
  const byId = new Map<string, Entry>();
  for (const section of text.split(/^(?=\S)/m)) {
    const [title = "", ...lines] = section.split(/\r?\n/).filter(Boolean);
    if (!/^[A-Z ]+$/.test(title)) refuse("an unknown section");
    const source: string[] = [];
    let dependencies: string[] | undefined;
    for (const line of lines) {
      const [, indent, name = "", version = "", checksum] = /^( +)([\w.-]+) \(([^()]+)\)(?: (\S+))?$/.exec(line) ?? [];
      const summed = title === "CHECKSUMS" && byId.get(`${name} ${version}`);
      if (summed) summed.tables.push(checksum ? { checksum } : {});
      else if (!GEM_SOURCES.includes(title)) keep(title, line);
      else if (indent?.length === 4 && !checksum) {
        dependencies = [];
        const entry = { name, version, tables: [{ [title]: source, dependencies }] };
        entries.push(entry);
        byId.set(`${name} ${version}`, entry);
      } else if (dependencies && line.startsWith("      ")) dependencies.push(line.trim());
      else if (line !== "  specs:") {
        if (source.push(line.trim()) > SOURCE_LINES_MAX) refuse("a source that is too long");
        keep(title, line);
      }
    }
  }
  return { entries, rest: Object.fromEntries(rest) };
}

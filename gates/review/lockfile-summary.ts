import { plural } from "../../common/format.ts";
import { type Fact, factsOf, formatValue, NO_HASH, valuesOf } from "../lockfiles/facts.ts";
import type { Lockfile } from "../lockfiles/lockfile.ts";
import { readLockfile } from "../lockfiles/read.ts";
import { findNewHosts } from "./hosts.ts";

/** The facts of each version of each package. */
type Packages = Map<string, Map<string, Fact[]>>;

/** Packages of which the same is to be said share a group. */
interface Item {
  heading: string;
  label: string;
  lines: string[];
}

const HEADINGS = {
  rehashed: "SAME VERSION, BUT ANOTHER HASH",
  changed: "Same version, changed",
  added: "New packages",
  updated: "New versions",
  removed: "Removed",
};

/** What changed between two versions of a lockfile, a line each, or `undefined` if either cannot be read. */
export async function summariseLockfile(path: string, old: string, now: string): Promise<string[] | undefined> {
  try {
    return compare(await readLockfile(path, old), await readLockfile(path, now));
  } catch {
    // Each parser has its own errors, and showing the diff is right after any of them.
    return undefined;
  }
}

function compare(before: Lockfile, after: Lockfile): string[] {
  const was = packagesOf(before);
  const is = packagesOf(after);
  const items = [...new Set([...is.keys(), ...was.keys()])].flatMap((name) =>
    compareVersions(name, was.get(name) ?? new Map(), is.get(name) ?? new Map()),
  );
  const [oldRest = [], newRest = []] = [before, after].map(({ rest }) => valuesOf(rest).map(formatValue));
  const settings = signed(oldRest, newRest);
  const hosts = findNewHosts(sourcesIn(was, oldRest), sourcesIn(is, newRest));
  return [
    `It pins ${plural(is.size, "package")}, and pinned ${was.size} before.`,
    ...(hosts.length > 0 ? [`NEW HOSTS: ${hosts.join(", ")}`] : []),
    ...Object.values(HEADINGS).flatMap((heading) => formatGroups(items.filter((item) => item.heading === heading))),
    ...(settings.length > 0 ? ["Outside the packages:", ...settings.map((line) => `  ${line}`)] : []),
  ];
}

function packagesOf({ entries }: Lockfile): Packages {
  const packages: Packages = new Map();
  for (const entry of entries) {
    const versions = packages.get(entry.name) ?? new Map<string, Fact[]>();
    const facts = factsOf(entry).filter(({ kind }) => kind !== "detail");
    const known = versions.get(entry.version) ?? [];
    for (const fact of facts) known.push(fact);
    packages.set(entry.name, versions.set(entry.version, known));
  }
  return packages;
}

function sourcesIn(packages: Packages, rest: string[]): string {
  const versions = [...packages.values()].flatMap((own) => [...own]);
  return [...rest, ...versions.flatMap(([version, facts]) => [version, ...generalOf(facts)])].join("\n");
}

function compareVersions(name: string, was: Map<string, Fact[]>, is: Map<string, Fact[]>): Item[] {
  const gone = [...was.keys()].filter((version) => !is.has(version));
  const items = [...is].flatMap(([version, facts]): Item[] => {
    const label = `${name} ${version}`.trim();
    const same = was.get(version);
    if (same) return compareSameVersion(label, same, facts);
    if (was.size === 0) return [{ heading: HEADINGS.added, label, lines: generalOf(facts) }];
    const previous = gone.shift();
    const [otherVersion = ""] = was.keys();
    const from = previous ?? otherVersion;
    // A new version runs a new script, even if the old version had one too.
    const known = (was.get(from) ?? []).filter(({ kind }) => kind !== "script");
    const lines = signed(generalOf(known), generalOf(facts));
    return [
      { heading: HEADINGS.updated, label: `${label} (${previous === undefined ? "beside" : "was"} ${from})`, lines },
    ];
  });
  return [...items, ...gone.map((version) => ({ heading: HEADINGS.removed, label: `${name} ${version}`, lines: [] }))];
}

function compareSameVersion(label: string, was: Fact[], is: Fact[]): Item[] {
  const absentFrom = (facts: Fact[], others: Fact[]): Fact[] => {
    const known = new Set(others.map(({ exact }) => exact));
    return facts.filter(({ exact }) => !known.has(exact));
  };
  const lost = absentFrom(was, is);
  const gained = absentFrom(is, was);
  const lines = [...generalOf(lost).map((line) => `- ${line}`), ...generalOf(gained).map((line) => `+ ${line}`)];
  // A hash may go with the file that it was for, as `go mod tidy` often has it.
  const isRehashed = lost.some(isHash) && (gained.some(isHash) || gained.includes(NO_HASH));
  const heading = isRehashed ? HEADINGS.rehashed : HEADINGS.changed;
  return lines.length > 0 ? [{ heading, label, lines }] : [];
}

const isHash = ({ kind }: Fact): boolean => kind === "hash";

const generalOf = (facts: Fact[]): string[] => [...new Set(facts.map(({ general }) => general))];

function signed(was: string[], is: string[]): string[] {
  const old = new Set(was);
  const now = new Set(is);
  return [
    ...[...old].flatMap((line) => (now.has(line) ? [] : `- ${line}`)),
    ...[...now].flatMap((line) => (old.has(line) ? [] : `+ ${line}`)),
  ];
}

function formatGroups(items: Item[]): string[] {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = JSON.stringify(item.lines.toSorted());
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()].flatMap((members) => [
    `${members[0]?.heading}: ${members.map(({ label }) => label).join(", ")}`,
    ...(members[0]?.lines ?? []).map((line) => `  ${line}`),
  ]);
}

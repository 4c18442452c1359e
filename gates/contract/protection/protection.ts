import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { inScope } from "../../../backlog/scope.ts";
import { LESSONS_FILE, PARKING_FILE, RESEARCH_FILE } from "../../../backlog/task.ts";
import { CONFIG_FILE, type Config } from "../../../config/config.ts";
import { MODES } from "../../../lanes/git/objects.ts";
import type { Tree } from "../../../lanes/git/tree.ts";
import type { ContractInput } from "../contract.ts";
import { checkGuards, configGuards } from "../definitions/trace.ts";
import type { Guard, Part } from "../definitions/trail.ts";
import { builtInKind } from "./built-in.ts";
import { toolSections } from "./sections.ts";

export interface Breach {
  path: string;
  /** Follows the path in a sentence, as in "is a git hook". */
  why: string;
}

/** Lanes and repairs share a base, and a large workspace takes a while to trace. */
const lastTraced = new WeakMap<Config, { tree: string; guards: Guard[] }>();

/** The changed paths that are protected, whether or not the task allows them. */
export async function breachesOf(
  submission: ContractInput,
  paths: string[],
  before: Tree,
  after: Tree,
): Promise<Breach[]> {
  const { objects, base, config, task } = submission;
  const tree = await objects.treeOf(base);
  const last = lastTraced.get(config);
  const traced = last?.tree === tree ? last.guards : await configGuards(before, config);
  lastTraced.set(config, { tree, guards: traced });
  const guards = new Map(paths.map((path): [string, Guard[]] => [path, []]));
  for (const guard of [...traced, ...(await checkGuards(before, task))]) {
    const covered = guard.path.includes("*") ? paths.filter(inScope([guard.path])) : [guard.path];
    for (const path of covered) guards.get(path)?.push(guard);
  }
  const kindOf = await protectedKinds(config, before);

  const reasonFor = async (path: string): Promise<string | undefined> => {
    const kind = kindOf(path);
    if (kind) return `is ${kind}`;
    const own = guards.get(path) ?? [];
    const whole = own.find(({ part }) => !part);
    if (whole) return `defines ${whole.origin}`;
    const sections = await toolSections(path);
    if (own.length + sections.length === 0) return undefined;
    if ((await after.entry(path))?.mode === MODES.link) return "holds settings of the gates, and became a link";
    const [old, now] = [(await before.text(path)) ?? "", (await after.text(path)) ?? ""];
    const changed = (part?: Part) => part && !isDeepStrictEqual(part.read(old), part.read(now));
    const guard = own.find(({ part }) => changed(part));
    if (guard) return `changes ${guard.part?.name}, which defines ${guard.origin}`;
    const section = sections.find(changed);
    return section && `changes ${section.name}, which sets how the code is checked`;
  };
  const breaches: Breach[] = [];
  for (const path of paths) {
    const why = await reasonFor(path);
    if (why) breaches.push({ path, why });
  }
  return breaches;
}

export const isConfigFile = (path: string): boolean => path.toLowerCase() === CONFIG_FILE;

async function protectedKinds(config: Config, before: Tree): Promise<(path: string) => string | undefined> {
  const queueFiles = [posix.normalize(config.backlog), PARKING_FILE, RESEARCH_FILE, LESSONS_FILE];
  const chosen = inScope(config.protect);
  const byName = (path: string) => {
    if (isConfigFile(path)) return "Nightmill's config";
    if (queueFiles.some((file) => file.toLowerCase() === path.toLowerCase())) return "a queue file";
    return chosen(path) ? `under \`protect\` in ${CONFIG_FILE}` : builtInKind(path);
  };
  // CLAUDE.md is often a link to a page elsewhere, and that page is then what the agent reads.
  const linked: [string, string][] = [];
  for (const { name, mode } of (await before.entries("")).values()) {
    const target = mode === MODES.link && byName(name) && (await before.follow(name)).target;
    if (target) linked.push([`${target}/`, `what the protected link ${name} leads to`]);
  }
  return (path) => byName(path) ?? linked.find(([target]) => `${path}/`.startsWith(target))?.[1];
}

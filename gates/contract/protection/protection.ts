import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { createScopeMatcher } from "../../../backlog/scope.ts";
import { LESSONS_FILE, PARKING_FILE, RESEARCH_FILE } from "../../../backlog/task.ts";
import { CONFIG_FILE, type Config } from "../../../config/config.ts";
import { MODES } from "../../../lanes/git/objects.ts";
import type { Tree } from "../../../lanes/git/tree.ts";
import type { ContractInput } from "../contract.ts";
import { traceConfigCommands, traceTaskChecks } from "../definitions/trace.ts";
import type { Protection, Section } from "../definitions/tracer.ts";
import { builtInKind } from "./built-in.ts";
import { findToolSections } from "./sections.ts";

export interface ProtectedChange {
  path: string;
  /** Follows the path in a sentence, as in "is a git hook". */
  reason: string;
}

/** Cached because many changes share a base, and a large monorepo takes a while to trace. */
const lastTraced = new WeakMap<Config, { tree: string; protections: Protection[] }>();

/** The changed paths that are protected, whether or not the task allows them. */
export async function findProtectedChanges(
  input: ContractInput,
  paths: string[],
  before: Tree,
  after: Tree,
): Promise<ProtectedChange[]> {
  const { objects, base, config, task } = input;
  const tree = await objects.treeOf(base);
  const last = lastTraced.get(config);
  const traced = last?.tree === tree ? last.protections : await traceConfigCommands(before, config);
  lastTraced.set(config, { tree, protections: traced });
  const protections = new Map(paths.map((path): [string, Protection[]] => [path, []]));
  for (const protection of [...traced, ...(await traceTaskChecks(before, task))]) {
    const covered = protection.path.includes("*")
      ? paths.filter(createScopeMatcher([protection.path]))
      : [protection.path];
    for (const path of covered) protections.get(path)?.push(protection);
  }
  const kindOf = await createKindLookup(config, before);

  const reasonFor = async (path: string): Promise<string | undefined> => {
    const kind = kindOf(path);
    if (kind) return `is ${kind}`;
    const ofPath = protections.get(path) ?? [];
    const whole = ofPath.find(({ section }) => !section);
    if (whole) return `defines ${whole.origin}`;
    const toolSections = await findToolSections(path);
    if (ofPath.length + toolSections.length === 0) return undefined;
    if ((await after.entry(path))?.mode === MODES.link) return "holds settings of the gates, and became a link";
    const old = (await before.text(path)) ?? "";
    const now = (await after.text(path)) ?? "";
    const changed = (section?: Section) => section && !isDeepStrictEqual(section.read(old), section.read(now));
    const protection = ofPath.find(({ section }) => changed(section));
    if (protection) return `changes ${protection.section?.name}, which defines ${protection.origin}`;
    const toolSection = toolSections.find(changed);
    return toolSection && `changes ${toolSection.name}, which sets how the code is checked`;
  };
  const protectedChanges: ProtectedChange[] = [];
  for (const path of paths) {
    const reason = await reasonFor(path);
    if (reason) protectedChanges.push({ path, reason });
  }
  return protectedChanges;
}

export const isConfigFile = (path: string): boolean => path.toLowerCase() === CONFIG_FILE;

async function createKindLookup(config: Config, before: Tree): Promise<(path: string) => string | undefined> {
  const taskFiles = [posix.normalize(config.backlog), PARKING_FILE, RESEARCH_FILE, LESSONS_FILE];
  const isOwnerProtected = createScopeMatcher(config.protect);
  const byName = (path: string) => {
    if (isConfigFile(path)) return "Nightmill's config";
    if (taskFiles.some((file) => file.toLowerCase() === path.toLowerCase())) return "a task file";
    return isOwnerProtected(path) ? `under \`protect\` in ${CONFIG_FILE}` : builtInKind(path);
  };
  // CLAUDE.md is often a link to a page elsewhere, and that page is then what the agent reads.
  const linked: [string, string][] = [];
  for (const { name, mode } of (await before.entries("")).values()) {
    const target = mode === MODES.link && byName(name) && (await before.follow(name)).target;
    if (target) linked.push([`${target}/`, `what the protected link ${name} leads to`]);
  }
  return (path) => byName(path) ?? linked.find(([target]) => `${path}/`.startsWith(target))?.[1];
}

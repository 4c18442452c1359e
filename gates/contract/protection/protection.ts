import { isDeepStrictEqual } from "node:util";
import { createScopeMatcher } from "../../../backlog/scope.ts";
import { LESSONS_FILE, PARKING_FILE, RESEARCH_FILE } from "../../../backlog/task.ts";
import { isAmongTaskFiles, sourceName } from "../../../backlog/task-file.ts";
import { CONFIG_FILE, type Config } from "../../../config/config.ts";
import { MODES } from "../../../lanes/git/objects.ts";
import { Tree } from "../../../lanes/git/tree.ts";
import type { ContractInput } from "../contract.ts";
import { traceConfigCommands, traceTaskChecks } from "../definitions/trace.ts";
import type { Protection, Section } from "../definitions/tracer.ts";
import { builtInKind, isToolConfig } from "./built-in.ts";
import { findNewOrRemovedPackage } from "./packages.ts";
import { findToolSections } from "./sections.ts";

export interface ProtectedChange {
  path: string;
  /** Follows the path in a sentence, as in "is a git hook". */
  reason: string;
  /** Set if it only comes or goes with a whole package, as in "the new package packages/cli". */
  goesWith?: string;
}

type ProtectionInput = Pick<ContractInput, "objects" | "base" | "config" | "task">;

const TREES_CACHED = 16;

/** Cached because many changes share a base, and a large monorepo takes a while to trace. */
const traces = new WeakMap<Config, Map<string, Protection[]>>();

/** What defines the config's commands and the task's checks. */
async function traceCommands({ objects, base, config, task }: ProtectionInput, before: Tree): Promise<Protection[]> {
  const tree = await objects.treeOf(base);
  const known = traces.get(config) ?? new Map<string, Protection[]>();
  const traced = known.get(tree) ?? (await traceConfigCommands(before, config));
  if (known.size >= TREES_CACHED) known.clear();
  traces.set(config, known.set(tree, traced));
  return [...traced, ...(await traceTaskChecks(before, task))];
}

/** For a builder's prompt: what this repository protects beyond the built-in kinds, and the task does not allow. */
export async function listProtectedHere(input: ProtectionInput): Promise<string[]> {
  const before = new Tree(input.objects, input.base);
  const names = [...input.config.protect];
  for (const { path, section } of await traceCommands(input, before)) {
    const text = section && ((await before.text(path)) ?? "");
    const value = section ? section.read(text ?? "") : await before.entry(path);
    const exists = Array.isArray(value) ? value.length > 0 : value !== undefined;
    if (exists && !(input.task.goal ?? input.task).scope.includes(path))
      names.push(section ? `${section.name} in ${path}` : path);
  }
  return [...new Set(names)];
}

/** The changed paths that are protected, whether or not the task allows them. */
export async function findProtectedChanges(
  input: ContractInput,
  paths: string[],
  before: Tree,
  after: Tree,
): Promise<ProtectedChange[]> {
  const protections = new Map(paths.map((path): [string, Protection[]] => [path, []]));
  for (const protection of await traceCommands(input, before)) {
    const covered = protection.path.includes("*")
      ? paths.filter(createScopeMatcher([protection.path]))
      : [protection.path];
    for (const path of covered) protections.get(path)?.push(protection);
  }
  const kindOf = await createKindLookup(input.config, before);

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
    if (!reason) continue;
    const kind = kindOf(path);
    // A program that a gate runs stays protected, unless it is only a script of the package that goes.
    const isLocal = kind ? isToolConfig(kind) : protections.get(path)?.every(({ section }) => section);
    protectedChanges.push({
      path,
      reason,
      goesWith: isLocal ? await findNewOrRemovedPackage(path, before, after) : undefined,
    });
  }
  return protectedChanges;
}

export const isConfigFile = (path: string): boolean => path.toLowerCase() === CONFIG_FILE;

async function createKindLookup(config: Config, before: Tree): Promise<(path: string) => string | undefined> {
  const taskFiles = [sourceName(config.backlog), PARKING_FILE, RESEARCH_FILE, LESSONS_FILE].map((file) =>
    file.toLowerCase(),
  );
  const isOwnerProtected = createScopeMatcher(config.protect);
  const byName = (path: string) => {
    if (isConfigFile(path)) return "Nightmill's config";
    if (isAmongTaskFiles(path.toLowerCase(), taskFiles)) return "a task file";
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

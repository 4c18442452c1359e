import { posix } from "node:path";
import { createScopeMatcher } from "../../backlog/scope.ts";
import type { Goal, Task } from "../../backlog/task.ts";
import { Tree } from "../../lanes/git/tree.ts";
import type { LeftOut } from "../../ledger/events/task.ts";
import { checkLinks } from "./additions/links.ts";
import { checkPortablePaths } from "./additions/portable.ts";
import { checkEnvFiles } from "./additions/secrets.ts";
import { checkContents } from "./contents.ts";
import type { ContractInput, ContractResult, ReviewReason, Violation } from "./contract.ts";
import { formatViolations } from "./evidence.ts";
import { findProtectedChanges, isConfigFile, type ProtectedChange } from "./protection/protection.ts";
import { findZoneReasons } from "./zones.ts";

/** Checks a change against its contract, and lists why it needs a review. Runs no command; throws only if git fails. */
export async function checkContract(input: ContractInput): Promise<ContractResult> {
  const { objects, base, commit, task, config } = input;
  const before = new Tree(objects, base);
  const after = new Tree(objects, commit);
  const changes = await objects.changes(base, commit);
  const changedFiles = changes.map(({ path }) => path);
  const protectedChanges = await findProtectedChanges(input, changedFiles, before, after);
  const contents = await checkContents(input, changes);
  // A planner wrote a step's scope, so only the owner's own line can allow a protected path.
  const namedPaths = namedPathsOf(task.goal ?? task);
  const isNamed = ({ path }: ProtectedChange) => namedPaths.has(path) && !isConfigFile(path);
  const isAllowed = (change: ProtectedChange) => isNamed(change) || change.goesWith !== undefined;
  const contentOf = new Map(changes.map(({ path, after }) => [path, after && `${after.mode} ${after.oid}`]));
  const isApproved = ({ path }: ProtectedChange) =>
    input.approvedEdits?.some((edit) => edit.path === path && edit.content === contentOf.get(path));
  const forOwner = protectedChanges.filter((change) => !isAllowed(change));
  const refused = forOwner.filter((change) => !isApproved(change));
  const pathsForOwner = new Set(forOwner.map(({ path }) => path));
  const scopeChecks = [task, ...(task.goal ? [task.goal] : [])].map(createScopeCheck);

  const violations = [
    ...(input.leftOut ?? []).flatMap(toTooLargeViolation),
    ...(changes.length === 0 && !task.verify && task.run === undefined ? [noChangeViolation(input.leftOut)] : []),
    ...refused.map(toProtectedViolation),
    ...changedFiles
      .filter((path) => !pathsForOwner.has(path))
      .flatMap((path) => scopeChecks.flatMap((check) => check(path)).slice(0, 1)),
    ...(await checkArtifacts(task, after)),
    ...((await input.extraRule?.(input, changedFiles, before, after)) ?? []),
    ...(await checkEnvFiles(changes, before, after)),
    ...contents.violations,
    ...(await checkLinks(changes, before, after)),
    ...(await checkPortablePaths(changes, before, after)),
  ];

  const inZones = findZoneReasons(changedFiles, config);
  const critical = new Set(inZones.flatMap((zone) => (zone.critical ? zone.path : [])));
  const toReason = (kind: ReviewReason["kind"], path: string, message: string): ReviewReason => ({
    kind,
    path,
    message,
    critical: critical.has(path),
  });
  const reviewReasons = [
    ...inZones,
    ...protectedChanges
      .filter(isAllowed)
      .map(({ path, reason, goesWith }) =>
        toReason(
          "protected",
          path,
          `${reason}; ${goesWith ? `it goes with ${goesWith}, and must judge nothing else` : "`scope:` allows it"}`,
        ),
      ),
    ...contents.exemptions.map(({ path, line, description }) => ({
      ...toReason("exemption", path, description),
      line,
    })),
  ];
  const { size } = contents;
  return {
    passed: violations.length === 0,
    changedFiles,
    size,
    violations,
    protectedEdits:
      refused.length > 0 && refused.length === violations.length
        ? refused.map(({ path, reason }) => ({ path, reason, content: contentOf.get(path) }))
        : undefined,
    evidence: formatViolations(violations),
    reviewReasons,
  };
}

export const namedPathsOf = ({ scope }: Goal): Set<string> => new Set(scope.map((path) => posix.normalize(path)));

function createScopeCheck(line: Goal): (path: string) => Violation[] {
  if (line.scope.length === 0) return () => [];
  const named = namedPathsOf(line);
  const isInScope = createScopeMatcher([...line.scope, ...line.artifacts]);
  return (path) => (named.has(path) || isInScope(path) ? [] : [toScopeViolation(path, line)]);
}

function noChangeViolation(leftOut: LeftOut[] = []): Violation {
  const named = leftOut.slice(0, 5).map(({ path, reason }) => ` ${path} is left out: ${reason}.`);
  const message = `No file was changed.${named.join("")} Do the task; if it needs no change, the owner can mark its line #verify.`;
  return { rule: "no-change", message };
}

function toTooLargeViolation({ path, cause, reason }: LeftOut): Violation[] {
  const message = `is left out: ${reason}. Remove it, or generate it in the build.`;
  return cause === "too-large" ? [{ rule: "huge-file", path, message }] : [];
}

function toProtectedViolation({ path, reason }: ProtectedChange): Violation {
  const advice =
    "Undo that change. If the task cannot be done without it, keep it and say why, and the owner will decide.";
  return { rule: "protected", path, message: `${reason}, so it is protected. ${advice}` };
}

const toScopeViolation = (path: string, { scope }: Goal): Violation => ({
  rule: "scope",
  path,
  message: `is outside the task's scope (${scope.join(", ")}). Undo that change; if the task needs it, the owner can widen \`scope:\`.`,
});

async function checkArtifacts({ artifacts }: Task, after: Tree): Promise<Violation[]> {
  const violations: Violation[] = [];
  for (const path of artifacts) {
    const { target } = await after.follow(path);
    if (target && (await after.entry(target))) continue;
    violations.push({
      rule: "artifact",
      path,
      message: "must exist, and does not. Create it, and make sure that git does not ignore it.",
    });
  }
  return violations;
}

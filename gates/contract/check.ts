import { posix } from "node:path";
import { inScope } from "../../backlog/scope.ts";
import type { Task } from "../../backlog/task.ts";
import { Tree } from "../../lanes/git/tree.ts";
import { strayLinks } from "./additions/links.ts";
import { unportablePaths } from "./additions/portable.ts";
import { newEnvFiles } from "./additions/secrets.ts";
import { judgeContents } from "./contents.ts";
import type { ContractInput, ContractResult, ReviewReason, Violation } from "./contract.ts";
import { evidenceOf } from "./evidence.ts";
import { type Breach, breachesOf, isConfigFile } from "./protection/protection.ts";
import { zoneReasons } from "./zones.ts";

/** Whether a change keeps its task's contract, and why it needs a review. Runs no command; throws only when git fails. */
export async function checkContract(submission: ContractInput): Promise<ContractResult> {
  const { objects, base, commit, task, config } = submission;
  const [before, after] = [new Tree(objects, base), new Tree(objects, commit)];
  const changes = await objects.changes(base, commit);
  const changedFiles = changes.map(({ path }) => path);
  const breaches = await breachesOf(submission, changedFiles, before, after);
  const contents = await judgeContents(objects, changes);
  const named = new Set(task.scope.map((path) => posix.normalize(path)));
  const allowed = ({ path }: Breach) => named.has(path) && !isConfigFile(path);
  const within = task.scope.length > 0 ? inScope([...task.scope, ...task.artifacts]) : () => true;

  const violations = [
    ...(changes.length === 0 && !task.verify && task.run === undefined ? [NO_CHANGE] : []),
    ...breaches.filter((breach) => !allowed(breach)).map(refusal),
    ...changedFiles.filter((path) => !named.has(path) && !within(path)).map((path) => outOfScope(path, task)),
    ...(await missingArtifacts(task, after)),
    ...((await submission.extraRule?.(submission, changedFiles, before, after)) ?? []),
    ...(await newEnvFiles(changes, before, after)),
    ...contents.violations,
    ...(await strayLinks(changes, before, after)),
    ...(await unportablePaths(changes, before, after)),
  ];

  const inZones = zoneReasons(changedFiles, config);
  const critical = new Set(inZones.flatMap((zone) => (zone.critical ? zone.path : [])));
  const reason = (kind: ReviewReason["kind"], path: string, message: string): ReviewReason => ({
    kind,
    path,
    message,
    critical: critical.has(path),
  });
  const reviewReasons = [
    ...inZones,
    ...breaches.filter(allowed).map(({ path, why }) => reason("protected", path, `${why}; \`scope:\` allows it`)),
    ...contents.exemptions.map(({ path, line, what }) => ({ ...reason("exemption", path, what), line })),
  ];
  const { size } = contents;
  return {
    passed: violations.length === 0,
    changedFiles,
    size,
    violations,
    evidence: evidenceOf(violations),
    reviewReasons,
  };
}

const NO_CHANGE: Violation = {
  rule: "no-change",
  message: "No file was changed. Do the task; if it needs no change, the owner can mark its line #verify.",
};

function refusal({ path, why }: Breach): Violation {
  const way = isConfigFile(path)
    ? "Only the owner can change it."
    : `If the task needs it, the owner can allow it by naming it exactly on the task's line, beside the other paths it may change: scope:${path},**`;
  return { rule: "protected", path, message: `${why}, so it is protected. Undo that change. ${way}` };
}

const outOfScope = (path: string, { scope }: Task): Violation => ({
  rule: "scope",
  path,
  message: `is outside the task's scope (${scope.join(", ")}). Undo that change; if the task needs it, the owner can widen \`scope:\`.`,
});

async function missingArtifacts({ artifacts }: Task, after: Tree): Promise<Violation[]> {
  const violations: Violation[] = [];
  for (const path of artifacts) {
    const { target } = await after.follow(path);
    if (target && (await after.entry(target))) continue;
    violations.push({
      rule: "artifact",
      path,
      message: "must exist, and does not. Create it, and see that git does not ignore it.",
    });
  }
  return violations;
}

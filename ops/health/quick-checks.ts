import { type BacklogProblem, describeProblem } from "../../backlog/snapshot.ts";
import { withEmptyFolder } from "../../common/empty-folder.ts";
import { plural } from "../../common/format.ts";
import type { Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import { readCheckout } from "../../lanes/git/checkout.ts";
import { hasLanded } from "../../ledger/records/task.ts";
import { withFacts } from "../status/facts.ts";
import { listBacklogProblems } from "../status/status.ts";
import { checkAgents } from "./agents.ts";
import { type CheckResult, ok, problemFromError, warning } from "./check-result.ts";
import { checkCheckout } from "./checkout.ts";
import { checkCommands } from "./commands.ts";
import { checkLoopback, checkTracer } from "./isolation.ts";
import { checkLanding } from "./landing.ts";
import { checkResources, checkSandbox, checkVersions } from "./machine.ts";
import { warnOfProtectedFiles } from "./protected-lines.ts";
import { checkWakeLock } from "./wake-lock.ts";

const PROBLEMS_SHOWN = 5;

/** The checks that `doctor` and `start` share. They run neither the project's own commands nor a model. */
export function runQuickChecks(paths: Paths, config: Config): Promise<CheckResult[]> {
  const checkout = readCheckout(paths.checkout);
  return withEmptyFolder(async (scratch) => {
    const checks: Record<string, () => Promise<CheckResult[]>> = {
      versions: async () => [await checkVersions(paths)],
      disk: async () => checkResources(paths, config),
      awake: () => checkWakeLock(paths),
      config: async () => [...checkCommands(paths, config), ...checkTracer(config)],
      sandbox: async () => {
        const { result, sandbox } = await checkSandbox(paths, config, scratch);
        const loopback = result.status === "problem" ? [] : checkLoopback(sandbox, paths, config);
        const agents = checkAgents(config, { sandbox, checkout: paths.checkout });
        return [result, ...(await Promise.all([loopback, agents])).flat()];
      },
      push: async () => checkLanding(await checkout, config, paths, scratch),
      checkout: async () => checkCheckout(await checkout, config),
      backlog: () => checkBacklog(paths),
    };
    const found = Object.entries(checks).map(([topic, check]) =>
      check().catch((error) => [problemFromError(topic, error)]),
    );
    const results = (await Promise.all(found)).flat();
    // One cause, such as a missing addon, can stop several checks.
    return results.filter(({ detail }, at) => results.findIndex((other) => other.detail === detail) === at);
  });
}

function checkBacklog(paths: Paths): Promise<CheckResult[]> {
  return withFacts(paths, async (facts) => {
    const { config, backlog, records } = facts;
    const open = backlog.ranked.filter(({ id }) => !hasLanded(records.task(id)));
    const problems = listBacklogProblems(facts).map(describeProblem);
    const count =
      open.length > 0
        ? ok("backlog", plural(open.length, "open task"))
        : warning("backlog", `${config.backlog} has no open task`, 'nightmill add "<task>"');
    const found = [
      count,
      ...checkProtectedFiles(await warnOfProtectedFiles(open, { checkout: paths.checkout, config })),
    ];
    if (problems.length === 0) return found;
    const detail = [
      `${plural(problems.length, "problem")}; the other lines are built`,
      ...problems.slice(0, PROBLEMS_SHOWN),
    ];
    const fix = "Edit those lines. `nightmill backlog` shows how each was read.";
    return [
      ...found,
      { topic: "backlog", status: backlog.problems.length > 0 ? "problem" : "warning", detail: detail.join("\n"), fix },
    ];
  });
}

function checkProtectedFiles(warnings: BacklogProblem[]): CheckResult[] {
  if (warnings.length === 0) return [];
  const detail = [
    `protected files are named on ${plural(warnings.length, "line")}`,
    ...warnings.slice(0, PROBLEMS_SHOWN).map(describeProblem),
  ];
  const fix = "If a task must change such a file, allow it on its line. `nightmill backlog` lists them all.";
  return [warning("backlog", detail.join("\n"), fix)];
}

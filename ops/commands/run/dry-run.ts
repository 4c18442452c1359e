import { describeProblem } from "../../../backlog/snapshot.ts";
import { plural } from "../../../common/format.ts";
import type { Paths } from "../../../config/paths.ts";
import { plan } from "../../../daemon/plan/planner.ts";
import { readiness } from "../../../daemon/plan/readiness.ts";
import { taskIdOf } from "../../../daemon/plan/step.ts";
import { type TaskStatus, taskStatuses } from "../../../daemon/plan/task-status.ts";
import { worldAtStart } from "../../../daemon/plan/world.ts";
import { readCheckout, resolveTarget } from "../../../lanes/git/checkout.ts";
import { hasEnded } from "../../../ledger/records/task-state.ts";
import { listStartDelays } from "../../status/alerts.ts";
import { withFacts } from "../../status/facts.ts";
import { listBacklogProblems } from "../../status/status.ts";
import { colorize, oneLine, print } from "../../terminal/print.ts";
import { table, truncate } from "../../terminal/table.ts";

/** Prints what the planner would start now, and what follows. It runs nothing, and contacts no remote. */
export async function printDryRun(paths: Paths): Promise<number> {
  const checkout = await readCheckout(paths.checkout);
  return withFacts(paths, (facts) => {
    const { config, now } = facts;
    const { start } = plan(worldAtStart(facts, facts.records.factory.head ?? "HEAD"));
    const starts = new Map(start.map((step) => [taskIdOf(step), step]));
    const describeNextStep = ({ id, state, reason }: TaskStatus): string => {
      const step = starts.get(id);
      const line = facts.backlog.byId.get(id);
      if (step?.kind === "build") return `starts in lane ${step.lane} with ${step.agent.name}`;
      if (step?.kind === "split") return `is split in lane ${step.lane} by ${step.agent.name}`;
      if (step?.kind === "job") return "starts as a job";
      const ready = state === "ready" && line && readiness(line, facts.records.task(id), facts);
      if (!ready || "cause" in ready) return `${state}: ${reason}`;
      if (ready.split) return ready.agent ? `then, is split by ${ready.agent.name}` : "goes on with no model";
      return ready.agent ? `then, with ${ready.agent.name}` : "then, as a job";
    };
    const { remote = "this repository", branch = facts.records.factory.branch } = resolveTarget(checkout, config);
    const open = taskStatuses(facts, [], true).filter(({ state }) => !hasEnded(state));
    const rows = open.map((task) => [
      oneLine(task.id),
      task.tier ?? "",
      truncate(oneLine(task.title), 50),
      oneLine(describeNextStep(task)),
    ]);
    print(
      colorize("bold", `${plural(open.length, "task")} on ${plural(config.lanes, "lane")}`),
      table(rows).join("\n"),
      oneLine(`Gates: ${config.gates.map(({ name, run }) => `${name} (${run})`).join(", ")}`),
      oneLine(`Lands on: ${branch ?? "the default branch"} of ${remote}`),
      ...(config.deploy ? [oneLine(`Deploys with: ${config.deploy.run}`)] : []),
      ...listBacklogProblems(facts)
        .slice(0, 20)
        .map((problem) => colorize("yellow", oneLine(describeProblem(problem)))),
      ...listStartDelays(config, facts.records.factory, now).map((delay) => colorize("yellow", `! ${delay}`)),
      "Nothing was run.",
    );
    return 0;
  });
}

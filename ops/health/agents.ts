import type { Agent, Config } from "../../config/config.ts";
import {
  eligibleReviewers,
  explainNoReviewer,
  listStandInsFor,
  sharesVendor,
} from "../../gates/review/independence.ts";
import { findModelToPrice } from "../../lanes/agents/billing.ts";
import type { CheckContext } from "../../lanes/agents/check.ts";
import { checkAgent, listIsolationGaps } from "../../lanes/agents/index.ts";
import { type CheckResult, ok, warning } from "./check-result.ts";

/** Whether each agent could run, and who could review whom. No model is called. */
export async function checkAgents(config: Config, context: CheckContext): Promise<CheckResult[]> {
  const sameCommand = groupBy(Object.values(config.agents), (agent) =>
    JSON.stringify([agent.cli, agent.command, agent.env, agent.price, findModelToPrice(agent)]),
  );
  const checked = await Promise.all(
    sameCommand.map(async (group) => ({ group, checks: await checkAgent(group[0], context) })),
  );
  const broken = checked.flatMap(({ group, checks }) =>
    checks.some(({ status }) => status === "problem") ? group : [],
  );
  const builders = [...new Set(Object.values(config.tiers).flat())];
  const canBuild = builders.some((agent) => !broken.includes(agent));

  const agentResults = checked.flatMap(({ group, checks }): CheckResult[] => {
    const failures = checks.filter(({ status }) => status !== "ok");
    if (failures.length === 0)
      return [ok("agent", `${namesOf(group)}: ${checks.map(({ detail }) => detail).join("; ")}`)];
    return failures.map(({ status, detail, fix = "Correct it under `agents`." }) => {
      const wastesNight = status === "problem" && !canBuild;
      return { topic: "agent", status, detail: `${namesOf(group)}: ${detail}`, fix, wastesNight };
    });
  });
  const reviewByBuilder = builders.map((builder) => ({ builder, result: checkReviewOf(builder, config, broken) }));
  const reviewResults = groupBy(reviewByBuilder, ({ result }) => JSON.stringify(result)).map((group) => ({
    ...group[0].result,
    detail: `Changes by ${namesOf(group.map(({ builder }) => builder))} that need review ${group[0].result.detail}`,
  }));
  return [...agentResults, ...reviewResults, ...describeReviewers(config)];
}

function checkReviewOf(builder: Agent, config: Config, broken: Agent[]): CheckResult {
  const { name, vendor, model } = builder;
  // A stand-in that the config does not name runs the program of an agent that it does.
  const works = ({ cli, command, pool }: Agent): boolean =>
    !broken.some((agent) => agent.cli === cli && agent.command === command && agent.pool === pool);
  const standIn = listStandInsFor(builder, config).find(works);
  if (standIn) {
    const detail = `go to the stand-in ${standIn.name} if the tests leave doubt. Zones and exemptions wait for you`;
    return warning("review", detail, "To choose the reviewer, name an agent in review.reviewers.");
  }
  const critical = config.review.zones.some((zone) => zone.critical);
  const request = { builtBy: [{ agent: name, vendor, model }], reasons: [{ critical }] };
  const eligible = eligibleReviewers(request, config);
  const [reviewer] = eligible.deciding.filter((agent) => !broken.includes(agent));
  if (!reviewer) {
    const fix =
      eligible.deciding.length > 0 ? "Fix the reviewers above." : explainNoReviewer(eligible, request, config);
    return warning("review", "will wait for you: no reviewer can take them", fix);
  }
  if (!sharesVendor(reviewer, request.builtBy)) return ok("review", `go to ${reviewer.name}, which is independent`);
  const fix = "For an independent review, put an agent of another vendor first in review.reviewers.";
  return warning("review", `go to ${reviewer.name}, of the same vendor`, fix);
}

function describeReviewers({ agents, review }: Config): CheckResult[] {
  const names = new Set([...review.reviewers, ...(review.shadow ? [review.shadow.reviewer] : [])]);
  const reviewers = [...names].flatMap((name) => agents[name] ?? []);
  const tree = review.tools === "read" ? ", a read-only export of the tree" : "";
  return groupBy(reviewers, (agent) => String(listIsolationGaps(agent))).map((group) => {
    const more = listIsolationGaps(group[0]);
    const given = `Sent to ${namesOf(group)}: the task, the changed files${tree} and the gates' output`;
    return ok("reviewer", more.length === 0 ? `${given}; nothing else` : [`${given}, and:`, ...more].join("\n"));
  });
}

const namesOf = (agents: Agent[]): string => agents.map(({ name }) => name).join(", ");

function groupBy<Item>(items: Item[], keyOf: (item: Item) => string): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
  return [...groups.values()];
}

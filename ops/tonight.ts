import type { Places } from "../config/places.ts";
import { plan } from "../daemon/plan/planner.ts";
import { standings } from "../daemon/plan/standing.ts";
import { withFacts } from "./facts.ts";
import { problemsOf } from "./status.ts";
import { clip, table } from "./table.ts";
import { oneLine, paint, plural, print } from "./terminal.ts";

/** Prints what the planner would start now, and what follows. It runs nothing, and asks no remote. */
export function showTonight(places: Places): Promise<number> {
  return withFacts(places, (facts) => {
    const { config, now } = facts;
    const { steps } = plan({
      ...facts,
      running: [],
      head: facts.records.factory.head ?? "HEAD",
      askedAt: now,
      mode: "night",
      deployAsked: false,
    });
    const starts = new Map(
      steps.flatMap((step) =>
        step.kind === "build"
          ? [[step.task.id, `starts in lane ${step.lane} with ${step.agent.name}`]]
          : step.kind === "job"
            ? [[step.task.id, "starts as a job"]]
            : [],
      ),
    );
    const open = standings(facts, [], true).filter(
      ({ state }) => !["landed", "verified", "cancelled", "reverted"].includes(state),
    );
    const rows = open.map(({ id, title, tier, state, reason }) => {
      const later = state === "ready" ? `then, with ${config.tiers[tier ?? "T2"][0]?.name}` : `${state}: ${reason}`;
      return [oneLine(id), tier ?? "", clip(oneLine(title), 50), oneLine(starts.get(id) ?? later)];
    });
    print(
      paint("bold", `${plural(open.length, "task")} on ${plural(config.lanes, "lane")}`),
      table(rows).join("\n"),
      oneLine(`Gates: ${config.gates.map(({ name, run }) => `${name} (${run})`).join(", ")}`),
      oneLine(
        `Lands on: ${config.branch ?? facts.records.factory.branch ?? "the remote's default branch or, with no remote, the branch nightmill"}`,
      ),
      ...(config.deploy ? [oneLine(`Deploys with: ${config.deploy.run}`)] : []),
      ...problemsOf(facts)
        .slice(0, 20)
        .map(({ file, line, message }) => paint("yellow", oneLine(`${file}:${line}: ${message}`))),
      "Nothing was run.",
    );
    return 0;
  });
}

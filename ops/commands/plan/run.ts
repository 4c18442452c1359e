import { Failure } from "../../../common/errors.ts";
import { dollars, plural } from "../../../common/format.ts";
import { PROGRAM } from "../../../common/package-files.ts";
import { findPaths, type Paths } from "../../../config/paths.ts";
import type { Tier } from "../../../config/tiers.ts";
import type { GateCommand } from "../../../daemon/control/requests.ts";
import { submit } from "../../../daemon/control/submit.ts";
import { remainingUsd } from "../../../daemon/host/budget.ts";
import { chooseAgent } from "../../../daemon/host/quota.ts";
import type { Facts } from "../../../daemon/plan/world.ts";
import { PLANNER_TRIES_MAX } from "../../../daemon/retry/policy.ts";
import type { Terms } from "../../../daemon/split/command-call.ts";
import { linesToTriage, TRIAGED_LINES_MAX, type Triage } from "../../../daemon/split/triage.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { printReply } from "../../cli/requests.ts";
import { withFacts } from "../../status/facts.ts";
import { oneLine, print, printJson } from "../../terminal/print.ts";
import { describeProposedPlan, describeTriage } from "./describe.ts";
import { readGoal } from "./goal.ts";

const TRIAGE_USD = 1;
const NOTHING_READ: Triage = { read: 0, findings: [], calls: [] };

export const run: CommandHandler = async ({ folder, args, options: { json = false } }) => {
  const paths = findPaths(folder);
  if (args.length > 0) {
    const goal = readGoal(folder, args);
    const what = `plan it: one call, or up to ${PLANNER_TRIES_MAX} if its plan is refused`;
    const terms = await withFacts(paths, (facts) => announce(facts, "T3", facts.config.budget.usd_per_task, what));
    return request(paths, { kind: "propose", ...goal, ...terms }, json, describeProposedPlan);
  }
  const terms = await withFacts(paths, (facts) => {
    const { length } = linesToTriage(facts);
    const lines =
      length > TRIAGED_LINES_MAX ? `the first ${TRIAGED_LINES_MAX} of ${length} lines` : plural(length, "line");
    return length > 0 ? announce(facts, "T1", TRIAGE_USD, `read ${lines}: one call`) : undefined;
  });
  if (terms) return request(paths, { kind: "triage", ...terms }, json, describeTriage);
  if (json) printJson(NOTHING_READ);
  else print('No line waits for a builder. To turn a goal into lines: nightmill plan "<goal>"');
  return 0;
};

/** Picks the agent, and says what it may spend before anything is spent. */
function announce({ config, host, now }: Facts, tier: Tier, mostUsd: number, what: string): Terms {
  const choice = chooseAgent(config.tiers[tier], host, now);
  if (!("agent" in choice)) throw new Failure([choice.reason, choice.next].filter(Boolean).join(". "));
  const { agent } = choice;
  const isCapped = host.isCapped(agent);
  const capUsd = Math.min(mostUsd, config.budget.usd_per_task, isCapped ? remainingUsd(host, now) : mostUsd);
  const cost = isCapped
    ? `It is stopped at ${dollars(capUsd)}, which counts towards budget.usd_per_day`
    : "It is not known to be billed by use, and draws on that agent's quota";
  process.stderr.write(`${oneLine(`Asking ${agent.name} to ${what}. ${cost}.`)}\n`);
  return { agent: agent.name, capUsd };
}

async function request<Result>(
  paths: Paths,
  command: GateCommand,
  isJson: boolean,
  describe: (result: Result) => string[],
): Promise<number> {
  const reply = await submit(paths, command, PROGRAM);
  if (reply.exit !== 0) return printReply(reply);
  const result: Result = JSON.parse(reply.text);
  if (isJson) printJson(result);
  else print(...describe(result));
  return 0;
}

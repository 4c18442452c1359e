import { withEmptyFolder } from "../../common/empty-folder.ts";
import type { Agent, Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import { listAgentRoles, settingsDigest } from "../../daemon/live-check/call.ts";
import { readAgentVersion } from "../../daemon/live-check/version.ts";
import { readLedger } from "../../ledger/reader.ts";
import { type CheckResult, warning } from "./check-result.ts";
import { checkSandbox } from "./machine.ts";

const TRIALS_READ = 1000;

/** Suggests `doctor --live` for the agents that have not passed it as they are now. No model is called. */
export async function checkUntriedAgents(paths: Paths, config: Config): Promise<CheckResult[]> {
  const trials = await readLedger(paths.ledger, (ledger) => ledger.latest("agent.tried", TRIALS_READ));
  const untried = await withEmptyFolder((scratch) => {
    let opened: ReturnType<typeof checkSandbox> | undefined;
    // A CLI can take seconds to give its version, so each is asked once, and only if the answer matters.
    const versions = new Map<string, Promise<string>>();
    const versionOf = (agent: Agent): Promise<string> => {
      const program = `${agent.cli} ${agent.command}`;
      opened ??= checkSandbox(paths, config, scratch);
      const version =
        versions.get(program) ??
        opened.then(({ sandbox }) => readAgentVersion(agent, { sandbox, checkout: paths.checkout }));
      versions.set(program, version);
      return version;
    };
    return Promise.all(
      listAgentRoles(config).map(async ({ agent, role }) => {
        const last = trials.findLast((trial) => trial.agent === agent.name && trial.role === role);
        const name = `${agent.name} as ${role}`;
        if (!last) return [`${name} has never been tried with a real call`];
        if (last.settings !== settingsDigest(agent, config)) return [`${name} has new settings since its last trial`];
        if (!last.passed) return [`${name} failed its last trial`];
        return last.version === (await versionOf(agent)) ? [] : [`${name} has a new version since its last trial`];
      }),
    );
  });
  const detail = untried.flat().join("\n");
  return detail
    ? [warning("live", detail, "Run `nightmill doctor --live`, which makes one tiny call to each agent.")]
    : [];
}

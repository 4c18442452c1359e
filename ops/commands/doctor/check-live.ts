import { dollars, plural } from "../../../common/format.ts";
import { PROGRAM } from "../../../common/package-files.ts";
import type { Config } from "../../../config/config.ts";
import type { Paths } from "../../../config/paths.ts";
import { submit } from "../../../daemon/control/submit.ts";
import { remainingUsd } from "../../../daemon/host/budget.ts";
import {
  CALL_LIMIT_MS,
  callCapUsd,
  listAgentRoles,
  type Role,
  settingsDigest,
} from "../../../daemon/live-check/call.ts";
import type { LiveCheckReport } from "../../../daemon/live-check/run.ts";
import { errorReply } from "../../../lanes/socket/client.ts";
import type { AgentOutcome, Usage } from "../../../ledger/events/agent-run.ts";
import { readLedger } from "../../../ledger/reader.ts";
import { formatRunCost } from "../../format/figures.ts";
import { formatDuration } from "../../format/time.ts";
import { type CheckResult, ok, warning } from "../../health/check-result.ts";
import { oneLine } from "../../terminal/print.ts";

/** `--json` also prints the figures of each call. */
type LiveResult = CheckResult & { agent: string; role: Role; model?: string; usage?: Usage; log?: string };

const PASSED = {
  builder: "edited a file, ran a command and reached `nightmill check`",
  reviewer: "gave a valid verdict",
};
const FIXES: Partial<Record<AgentOutcome["kind"], string>> = {
  "needs-login": "Log in with its CLI, or correct its key.",
  misconfigured:
    "If the vendor refused it, check your account there. Otherwise correct it under `agents`, or upgrade its CLI.",
  "out-of-quota": "Try again once it has quota.",
  unavailable: "Check that its service can be reached, and try again.",
  stopped: "Check that `budget` leaves room for one small task.",
};
const DEFAULT_FIXES = {
  builder: "Check that its own settings and the project's let it edit files and run commands without asking.",
  reviewer: "Use a model that can answer in JSON.",
};

const problem = (detail: string, fix: string): CheckResult => ({ topic: "live", status: "problem", detail, fix });

/** Has the daemon call each builder and reviewer once, so that the calls have the night's environment and are recorded. */
export async function* checkLive(paths: Paths, config: Config): AsyncGenerator<LiveResult[]> {
  const calls = listAgentRoles(config);
  const leftUsd = await readLedger(paths.ledger, ({ factory }) =>
    remainingUsd({ ...factory, budget: config.budget }, Date.now()),
  );
  const capUsd = callCapUsd(config, leftUsd);
  const totalUsd = Math.max(0, Math.min(capUsd * calls.length, leftUsd));
  const names = calls.map(({ agent, role }) => `${agent.name} as ${role}`);
  process.stderr.write(
    `Making ${plural(calls.length, "real call")}: ${oneLine(names.join(", "))}.\n` +
      `Each is stopped after ${formatDuration(CALL_LIMIT_MS)}, or at ${dollars(capUsd)} where its cost is known as it runs: ${dollars(totalUsd)} in all. ` +
      "What is billed by use counts towards budget.usd_per_day.\n",
  );
  for (const { agent, role } of calls) {
    const who = { agent: agent.name, role };
    const name = `${agent.name} as ${role}`;
    const request = { kind: "check-live" as const, ...who, settings: settingsDigest(agent, config), capUsd };
    const { exit, text } = await submit(paths, request, PROGRAM).catch(errorReply);
    if (exit !== 0) {
      yield [
        { ...who, ...problem(`${name} was not called: ${text}`, "Fix that, and run `nightmill doctor --live` again.") },
      ];
      continue;
    }
    const report: LiveCheckReport = JSON.parse(text);
    yield [{ ...who, ...describeReport(name, role, report) }];
    if (report.kind === "interrupted") return;
  }
}

function describeReport(name: string, role: Role, report: LiveCheckReport): Omit<LiveResult, "agent" | "role"> {
  if (report.kind === "interrupted") return problem(`${name} was interrupted`, "Run `nightmill doctor --live` again.");
  if (report.kind === "not-called")
    return warning("live", `${name} was not called: ${report.reason}`, report.next ?? "Try again later.");
  const { outcome, failure, model, usage, log } = report;
  const billing =
    usage.metered === undefined ? "billing unknown" : usage.metered ? "billed by use" : "on a subscription";
  const figures = `${model ?? "Model unknown"}, ${billing}, ${formatRunCost(usage)}`;
  const result = failure
    ? problem(`${name}: ${failure}\n${figures}\nLog: ${log}`, FIXES[outcome] ?? DEFAULT_FIXES[role])
    : ok("live", `${name} ${PASSED[role]}\n${figures}`);
  return { ...result, model, usage, log };
}

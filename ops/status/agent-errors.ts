import { plural } from "../../common/format.ts";
import type { AgentError } from "../../ledger/queries/agent-errors.ts";
import { formatClockTime } from "../format/time.ts";

const WHAT: Record<AgentError["kind"], string> = {
  "out-of-quota": "was out of quota",
  unavailable: "was unavailable",
  "needs-login": "was not logged in",
  misconfigured: "could not work",
};

export const describeAgentError = ({ agent, kind, runs, reason, at }: AgentError): string =>
  `${agent} ${WHAT[kind]} in ${plural(runs, "run")}, last at ${formatClockTime(at)}: ${reason}`;

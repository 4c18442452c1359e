import type { Config } from "../../config/config.ts";
import type { Places } from "../../config/places.ts";
import { makePrivateFolder } from "../../config/places.ts";
import { withEmptyFolder } from "../../lanes/agents/run.ts";
import { openSandbox } from "../../lanes/sandbox/sandbox.ts";
import type { Panel, ReviewCall } from "./request.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM"] as const;
const LASTING = ["out-of-quota", "needs-login", "misconfigured"];

/** A panel for a command: it keeps its calls in a list instead of the ledger, never waits, and stops at Ctrl-C. */
export function withStandalonePanel<Result>(
  { config, places, logFolder }: { config: Config; places: Places; logFolder: string },
  use: (panel: Panel, calls: ReviewCall[]) => Promise<Result>,
): Promise<Result> {
  const calls: ReviewCall[] = [];
  const waitFor: Panel["waitFor"] = ({ name }) => {
    const outcome = calls.find((call) => call.agent === name && LASTING.includes(call.outcome.kind))?.outcome;
    return outcome && "reason" in outcome ? { until: Infinity, reason: outcome.reason, needsOwner: true } : undefined;
  };
  return withEmptyFolder(async (runtimeFolder) => {
    makePrivateFolder(logFolder);
    const sandbox = await openSandbox({ settings: config.sandbox, places, runtimeFolder });
    const stopping = new AbortController();
    const stop = (): void => stopping.abort();
    const record = (call: ReviewCall): void => void calls.push(call);
    for (const name of STOP_SIGNALS) process.once(name, stop);
    try {
      const { checkout } = places;
      return await use(
        { config, sandbox, checkout, logFolder, attempt: 1, signal: stopping.signal, waitFor, record },
        calls,
      );
    } finally {
      for (const name of STOP_SIGNALS) process.off(name, stop);
    }
  });
}

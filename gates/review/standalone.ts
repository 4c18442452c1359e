import { withEmptyFolder } from "../../common/empty-folder.ts";
import type { Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import { makePrivateFolder } from "../../config/paths.ts";
import { openSandbox } from "../../lanes/sandbox/sandbox.ts";
import type { ReviewCall, ReviewContext } from "./request.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM"] as const;
const LASTING_FAILURES = ["out-of-quota", "needs-login", "misconfigured"];

/** A review context for a CLI command: it records calls in a list, not the ledger, never waits, and stops at Ctrl-C. */
export function withStandaloneContext<Result>(
  { config, paths, logFolder }: { config: Config; paths: Paths; logFolder: string },
  use: (context: ReviewContext, calls: ReviewCall[]) => Promise<Result>,
): Promise<Result> {
  const calls: ReviewCall[] = [];
  const waitFor: ReviewContext["waitFor"] = ({ name }) => {
    const outcome = calls.find((call) => call.agent === name && LASTING_FAILURES.includes(call.outcome.kind))?.outcome;
    return outcome && "reason" in outcome ? { until: Infinity, reason: outcome.reason, needsOwner: true } : undefined;
  };
  return withEmptyFolder(async (runtimeFolder) => {
    makePrivateFolder(logFolder);
    const sandbox = await openSandbox({ settings: config.sandbox, paths, runtimeFolder });
    const stopping = new AbortController();
    const stop = (): void => stopping.abort();
    const record = (call: ReviewCall): void => void calls.push(call);
    for (const name of STOP_SIGNALS) process.once(name, stop);
    try {
      const { checkout } = paths;
      return await use(
        { config, sandbox, checkout, logFolder, attempt: 1, signal: stopping.signal, waitFor, record },
        calls,
      );
    } finally {
      for (const name of STOP_SIGNALS) process.off(name, stop);
    }
  });
}

import { shortCommit } from "../../common/format.ts";
import type { Reply } from "../../lanes/socket/client.ts";
import type { Event } from "../../ledger/events/event.ts";
import type { Records } from "../../ledger/reader.ts";

/**
 * For the owner's `nightmill deploy`: a function that gives the reply once an event settles it.
 * Called with no event, it says whether a deploy is impossible right now.
 */
export function deployReplies(records: Records, isAnotherRunning: boolean): (event?: Event) => Reply | undefined {
  // A deploy that is running already is of an older commit.
  let isOurs = !isAnotherRunning;
  return (event) => {
    isOurs ||= event?.kind === "deploy.started";
    if (event?.kind === "deploy.finished" && isOurs && event.durationMs !== undefined) {
      return event.outcome === "deployed"
        ? { exit: 0, text: `Deployed ${shortCommit(event.commit)}.` }
        : { exit: 1, text: `${event.reason} (log: ${event.log})` };
    }
    const { redBase, head, branch, incidents } = records.factory;
    if (incidents.gates) return { exit: 1, text: incidents.gates.reason };
    if (!redBase || redBase.commit !== head) return undefined;
    return { exit: 1, text: `Nothing was deployed, as ${branch} is red: ${redBase.reason}` };
  };
}

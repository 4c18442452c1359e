import { messageOf, UserError } from "../../common/errors.ts";
import type { Config } from "../../config/config.ts";
import { loadConfig } from "../../config/load.ts";
import type { Paths } from "../../config/paths.ts";
import type { MergeQueue } from "../../gates/land/merge-queue.ts";
import type { Trunk } from "../../gates/land/trunk.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import type { Reply } from "../../lanes/socket/client.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { changesStack } from "../plan/step.ts";
import { checkDataIsHidden } from "../research/data.ts";
import type { RunningSteps } from "../running-steps.ts";

const FIXED_AT_START = ["remote", "branch", "backlog"] as const;

export interface ReloadNeeds {
  paths: Paths;
  config: Config;
  ledger: Ledger;
  clone: Clone;
  trunk: Pick<Trunk, "head">;
  queue: MergeQueue;
  prepareConfig(config: Config): Promise<() => void>;
}

/** Puts nightmill.yaml in force, or keeps the last good config if it is not usable. */
export async function reload(needs: ReloadNeeds, steps: RunningSteps): Promise<Reply> {
  const { paths, ledger, clone, queue } = needs;
  try {
    const config = loadConfig(paths.checkout);
    const changed = FIXED_AT_START.find((key) => config[key] !== needs.config[key]);
    if (changed)
      throw new UserError(
        `nightmill.yaml: a new \`${changed}\` needs a restart: nightmill stop, then nightmill start.`,
      );
    await checkDataIsHidden({ config, paths, clone }, needs.trunk.head);
    const apply = await needs.prepareConfig(config);
    await steps.untilNone(changesStack);
    ledger.append({ kind: "config.reloaded", lanes: config.lanes });
    apply();
    // The gates may have changed, so the stack and the base must be gated again.
    queue.reset(queue.stack.base, 0);
    steps.stop(({ kind }) => kind === "gate-stack" || kind === "gate-base");
    return { exit: 0, text: "Reloaded nightmill.yaml." };
  } catch (error) {
    ledger.append({ kind: "config.refused", reason: messageOf(error) });
    throw new UserError(`${messageOf(error)}\nThe daemon goes on with its last good config.`);
  }
}

import { statfsSync } from "node:fs";
import { totalmem } from "node:os";
import { messageOf } from "../../common/errors.ts";
import { plural } from "../../common/format.ts";
import type { Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import { makePrivateFolder } from "../../config/paths.ts";
import { resourceShortage } from "../../daemon/host/load.ts";
import { diskShortage } from "../../lanes/disk.ts";
import { porcelain } from "../../lanes/git/porcelain.ts";
import type { Sandbox } from "../../lanes/process/process.ts";
import { openSandbox } from "../../lanes/sandbox/sandbox.ts";
import { openDatabase } from "../../ledger/database.ts";
import manifest from "../../package.json" with { type: "json" };
import { blocker, type Finding, ok, refusal, warning } from "./check-result.ts";

const GB = 2 ** 30;
/** An agent CLI beside a test run. */
const LANE_GB = 2;
/** Each lane and each gate has a worktree with its own dependencies. */
const AMPLE_DISK_GB = 5;

export async function checkVersions({ checkout }: Paths): Promise<Finding> {
  const least = manifest.engines.node.replace(">=", "");
  if (process.versions.node.localeCompare(least, "en", { numeric: true }) < 0)
    return blocker("versions", `This is Node ${process.versions.node}`, `Install Node ${least} or later.`);
  try {
    openDatabase(":memory:").close();
  } catch (error) {
    return refusal("versions", error);
  }
  const git = await porcelain(checkout).version();
  return ok("versions", `Nightmill ${manifest.version}, Node ${process.versions.node}, git ${git}`);
}

export function checkRoom({ state }: Paths, { lanes }: Config): Finding[] {
  const elsewhere = "or set NIGHTMILL_HOME to a folder on another disk.";
  try {
    makePrivateFolder(state);
  } catch (error) {
    return [blocker("disk", `The state folder cannot be made: ${messageOf(error)}`, `Allow that, ${elsewhere}`)];
  }
  const { bavail, bsize } = statfsSync(state);
  const [freeGb, memoryGb] = [(bavail * bsize) / GB, totalmem() / GB];
  const [noDisk, noRoom] = [diskShortage(state), resourceShortage(state)];
  const free = `${freeGb.toFixed(1)} GB free for ${state}`;
  const memory = `${memoryGb.toFixed(0)} GB for ${plural(lanes, "lane")}`;

  let ofDisk = ok("disk", free);
  if (noDisk) ofDisk = blocker("disk", noDisk, `Free some, ${elsewhere}`);
  else if (freeGb < AMPLE_DISK_GB) ofDisk = warning("disk", `Only ${free}`, `Free some, ${elsewhere}`);
  let ofMemory = ok("memory", memory);
  if (noRoom && noRoom !== noDisk) ofMemory = warning("memory", noRoom, "Close something; work waits until then.");
  else if (lanes > 1 && memoryGb < lanes * LANE_GB) ofMemory = warning("memory", `Only ${memory}`, "Lower `lanes`.");
  return [ofMemory, ofDisk];
}

/** Where the sandbox does not open, agents can still be checked outside it. */
export async function checkSandbox(
  paths: Paths,
  { sandbox: settings }: Config,
  runtimeFolder: string,
): Promise<{ finding: Finding; sandbox: Sandbox }> {
  try {
    const sandbox = await openSandbox({ settings, paths, runtimeFolder });
    const finding = sandbox.confines
      ? ok("sandbox", "holds: builders and gates cannot reach your checkout, credentials or the ledger")
      : warning("sandbox", "off: builders and gates run with all of your rights", "Remove `sandbox: off`.");
    return { finding, sandbox };
  } catch (error) {
    const sandbox = await openSandbox({ settings: "off", paths, runtimeFolder });
    return { finding: refusal("sandbox", error), sandbox };
  }
}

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
import { blockingProblem, type CheckResult, ok, problemFromError, warning } from "./check-result.ts";

const GB = 2 ** 30;
/** The memory for an agent CLI and a test run. */
const LANE_GB = 2;
/** Each lane and each gate has a worktree with its own dependencies. */
const RECOMMENDED_DISK_GB = 5;

const SANDBOX_WORKS = "works: builders and gates cannot reach your checkout, credentials or the ledger";
const MACOS_EXCEPTIONS = `, except that
an agent whose login is in the Keychain can use the Keychain, and so can the commands that it runs;
and every step shares your temp folder, apart from Nightmill's files and other programs' sockets.
Only \`nightmill doctor --live\` shows whether a login in the Keychain works`;

export async function checkVersions({ checkout }: Paths): Promise<CheckResult> {
  const minimum = manifest.engines.node.replace(">=", "");
  if (process.versions.node.localeCompare(minimum, "en", { numeric: true }) < 0)
    return blockingProblem("versions", `This is Node ${process.versions.node}`, `Install Node ${minimum} or later.`);
  try {
    openDatabase(":memory:").close();
  } catch (error) {
    return problemFromError("versions", error);
  }
  const git = await porcelain(checkout).version();
  return ok("versions", `Nightmill ${manifest.version}, Node ${process.versions.node}, git ${git}`);
}

export function checkResources({ state }: Paths, { lanes }: Config): CheckResult[] {
  const elsewhere = "or set NIGHTMILL_HOME to a folder on another disk.";
  try {
    makePrivateFolder(state);
  } catch (error) {
    return [
      blockingProblem(
        "disk",
        `The state folder cannot be made: ${messageOf(error)}`,
        `Fix its permissions, ${elsewhere}`,
      ),
    ];
  }
  const { bavail, bsize } = statfsSync(state);
  const freeGb = (bavail * bsize) / GB;
  const memoryGb = totalmem() / GB;
  const noDisk = diskShortage(state);
  const shortage = resourceShortage(state);
  const free = `${freeGb.toFixed(1)} GB free for ${state}`;
  const memory = `${memoryGb.toFixed(0)} GB for ${plural(lanes, "lane")}`;

  let diskResult = ok("disk", free);
  if (noDisk) diskResult = blockingProblem("disk", noDisk, `Free some space, ${elsewhere}`);
  else if (freeGb < RECOMMENDED_DISK_GB) diskResult = warning("disk", `Only ${free}`, `Free some space, ${elsewhere}`);
  let memoryResult = ok("memory", memory);
  if (shortage && shortage !== noDisk)
    memoryResult = warning("memory", shortage, "Close other programs; work waits until then.");
  else if (lanes > 1 && memoryGb < lanes * LANE_GB)
    memoryResult = warning("memory", `Only ${memory}`, "Lower `lanes`.");
  return [memoryResult, diskResult];
}

/** If the sandbox cannot start, returns one that is off, so that the agents can still be checked. */
export async function checkSandbox(
  paths: Paths,
  { sandbox: settings }: Config,
  runtimeFolder: string,
): Promise<{ result: CheckResult; sandbox: Sandbox }> {
  try {
    const sandbox = await openSandbox({ settings, paths, runtimeFolder });
    const result = sandbox.confines
      ? ok("sandbox", SANDBOX_WORKS + (process.platform === "darwin" ? MACOS_EXCEPTIONS : ""))
      : warning("sandbox", "off: builders and gates run with all of your rights", "Remove `sandbox: off`.");
    return { result, sandbox };
  } catch (error) {
    const sandbox = await openSandbox({ settings: "off", paths, runtimeFolder });
    return { result: problemFromError("sandbox", error), sandbox };
  }
}

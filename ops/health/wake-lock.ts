import { toOneLine } from "../../common/format.ts";
import type { Paths } from "../../config/paths.ts";
import { findWakeLockObstacle, readLastRefusal } from "../../daemon/host/wake-lock.ts";
import { type CheckResult, ok, warning } from "./check-result.ts";

const SWITCH_OFF = "switch off automatic sleep for the night. A machine that never sleeps needs nothing.";
const POLKIT =
  "If access was denied, start Nightmill in a terminal of your desktop session, or allow yourself org.freedesktop.login1.inhibit-block-sleep in polkit.";

/** A service or an SSH login can be refused what a desktop's terminal is allowed, so the last daemon's word counts too. */
export async function checkWakeLock(paths: Paths): Promise<CheckResult[]> {
  const fix = process.platform === "linux" ? `${POLKIT} Otherwise ${SWITCH_OFF}` : `To be safe, ${SWITCH_OFF}`;
  const obstacle = await findWakeLockObstacle();
  if (obstacle) return [warning("awake", `The machine cannot be kept awake: ${toOneLine(obstacle)}`, fix)];
  const refusal = readLastRefusal(paths);
  if (refusal)
    return [warning("awake", `The last daemon could not keep the machine awake: ${toOneLine(refusal)}`, fix)];
  return [ok("awake", "the machine is kept from sleeping while there is work")];
}

import { findPlaces } from "../../config/places.ts";
import { daemonPid, readAddress } from "../../daemon/control/address.ts";
import { call } from "../../daemon/control/socket.ts";
import { takeLock } from "../../daemon/lock.ts";
import type { Command } from "../invocation.ts";
import { tell } from "../requests.ts";

/** Returns once the daemon has gone, so that `stop && start` works. */
export const run: Command<{ now?: boolean }> = async ({ folder, options: { now } }) => {
  const places = findPlaces(folder);
  const pid = await daemonPid(places);
  const reply = await call(readAddress(places)?.socket, { kind: "stop", now });
  if (!reply) return tell({ exit: 0, text: "The daemon is not running." });
  tell(reply);
  // Each try waits on the lock. Another pid there is a daemon that was started meanwhile.
  for (let unlock = takeLock(places); ; unlock = takeLock(places)) {
    unlock?.();
    if (unlock || (readAddress(places)?.pid ?? pid) !== pid) return tell({ exit: 0, text: "Stopped." });
  }
};

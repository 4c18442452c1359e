import { loadConfig } from "../../config/load.ts";
import { findPlaces } from "../../config/places.ts";
import { readAddress } from "../../daemon/control/address.ts";
import { call } from "../../daemon/control/socket.ts";
import type { Command } from "../invocation.ts";
import { tell } from "../requests.ts";

export const run: Command = async ({ folder }) => {
  const places = findPlaces(folder);
  const reply = await call(readAddress(places)?.socket, { kind: "reload" });
  if (reply) return tell(reply);
  loadConfig(places.checkout);
  return tell({ exit: 0, text: "The daemon is not running. nightmill.yaml is valid, and is read at: nightmill start" });
};

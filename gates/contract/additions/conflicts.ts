import type { Sighting, Source } from "../sightings.ts";
import { linesWith } from "../sightings.ts";

// `=======` alone also underlines a heading, so only the markers around it count.
const MARKER = /^(<{7}|>{7}|\|{7})( \S|\r?$)/;

export const conflictMarkers = (source: Source): Sighting[] => linesWith(source, MARKER, "a conflict marker");

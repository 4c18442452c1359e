import type { Sighting, Source } from "../sightings.ts";

// `=======` alone also underlines a heading, so only the markers around it count.
const MARKER = /^(<{7}|>{7}|\|{7})( \S|\r?$)/;

export function conflictMarkers({ path, lines }: Source): Sighting[] {
  return lines.flatMap((text, at) =>
    MARKER.test(text) ? { path, line: at + 1, what: "a conflict marker", keys: [text.trim()] } : [],
  );
}

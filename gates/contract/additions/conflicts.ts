import type { Match, SourceFile } from "../diff-scanner.ts";
import { matchLines } from "../diff-scanner.ts";

// `=======` alone also underlines a heading, so only the markers around it count.
const MARKER = /^(<{7}|>{7}|\|{7})( \S|\r?$)/;

export const findConflictMarkers = (source: SourceFile): Match[] => matchLines(source, MARKER, "a conflict marker");

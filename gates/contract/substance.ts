import type { ChangeSize } from "../../ledger/events/task.ts";
import { isAmongTests } from "./exemptions/tests.ts";

const DOCS = /\.(md|mdx|rst|adoc)$|(^|\/)(docs?\/|(README|CHANGELOG|LICEN[CS]E)[^/]*$)/i;

/** Whether a change holds any code at all; a count of landings hides that. */
export function substanceOf(paths: string[]): ChangeSize["substance"] {
  const notDocs = paths.filter((path) => !DOCS.test(path));
  if (notDocs.length === 0) return paths.length === 0 ? "none" : "docs";
  return notDocs.every(isAmongTests) ? "tests" : "code";
}

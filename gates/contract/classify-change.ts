import type { ChangeSize } from "../../ledger/events/task.ts";
import { isTestPath } from "./exemptions/tests.ts";

const DOCS = /\.(md|mdx|rst|adoc)$|(^|\/)(docs?\/|(README|CHANGELOG|LICEN[CS]E)[^/]*$)/i;

/** Whether a change touches code, only tests or only docs, which a plain count of landings would hide. */
export function classifyChange(paths: string[]): ChangeSize["substance"] {
  const notDocs = paths.filter((path) => !DOCS.test(path));
  if (notDocs.length === 0) return paths.length === 0 ? "none" : "docs";
  return notDocs.every(isTestPath) ? "tests" : "code";
}

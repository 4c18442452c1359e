import type { Reading } from "../../ledger/events/task.ts";
import { changesTestedBehaviour } from "../../ledger/records/evidence.ts";
import type { ReviewReason } from "../contract/contract.ts";
import { languageOf } from "../contract/exemptions/languages.ts";
import { SUPPRESSION } from "../contract/exemptions/suppressions.ts";
import type { ChangedFile } from "./changed-files.ts";
import type { ReviewRequest } from "./request.ts";

/** In the others, a suppression can cover a module, a package, or every file that includes it. */
const SUPPRESSES_ONE_FILE = ["js", "python", "ruby", "shell", "php", "swift", "style"];

const isSuppression = ({ kind, message, critical }: ReviewReason): boolean =>
  kind === "exemption" && message === SUPPRESSION && !critical;

export function depthOf({ isBrief, reasons, proof, earlier }: ReviewRequest): Reading["depth"] {
  if (isBrief) return "brief";
  if (changesTestedBehaviour(proof) || !reasons.every(isSuppression)) return "full";
  // Taking the suppression out, as a blocker may ask, must not make the next round dearer.
  return reasons.length > 0 || earlier?.reading?.depth === "narrow" ? "narrow" : "full";
}

/** The only files that a narrow review has to show, or `undefined` if it has to show every file's diff. */
export function filesWithSuppressions(request: ReviewRequest, files: ChangedFile[]): Set<string> | undefined {
  // The approval of a change that is not proven is also the evidence for its tick.
  if (depthOf(request) !== "narrow" || !request.isProven) return undefined;
  const paths = new Set(request.reasons.map(({ path }) => path));
  const staysInFile = ({ path, now }: ChangedFile): boolean =>
    SUPPRESSES_ONE_FILE.includes(languageOf(path, now?.written ?? "") ?? "");
  return files.filter(({ path }) => paths.has(path)).every(staysInFile) ? paths : undefined;
}

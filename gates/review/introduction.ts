import { formatLocation } from "../../common/format.ts";
import { endOf, plainText } from "../../common/plain-text.ts";
import { changesTestedBehaviour, describeProof } from "../../ledger/records/evidence.ts";
import type { ReviewReason } from "../contract/contract.ts";
import type { ChangedFile, View } from "./changed-files.ts";
import { linesOf } from "./hunks.ts";
import type { ReviewRequest } from "./request.ts";

/** The gate passed, so only its closing counts say anything. */
const EVIDENCE_CHARACTERS = 400;
const DIRECTIVE_CHARACTERS = 120;
const LISTED_MAX = 200;

const CHANGED_TESTS_QUESTION =
  "Does the task ask for each of these tests to change or go? If it does not, the change breaks or hides tested behaviour, and that is a blocker.";
const LEGEND = 'Lines have their numbers after the change. "+" marks an added line, and "-" a removed one.';
const BLANKING = "Comments that the change adds are blanked out. Do not report their absence, or take it as evidence.";
const SUMMARIES = {
  lockfile:
    "A lockfile's summary is made by a parser. It leaves out hash values, descriptions, platforms, and version ranges between packages. Of a new version it gives only what differs from the old one. Check that the task explains each new package, source, install script and changed hash. Code that reads or runs what is left out is a blocker.",
  generated:
    "A generated file's content is left out, because .gitattributes marked it as generated before this change. Check that the rest of the change explains why it changed.",
};

/** What a call is told beyond the task and the reasons for the review. */
export interface Framing {
  /** The whole change. */
  files: ChangedFile[];
  shown: ChangedFile[];
  /** Why the other files, or parts of these, are left out. */
  notes: string[];
  /** A skeptic has its claims, and needs neither the gates' output nor the open blockers. */
  reader: "finder" | "skeptic";
}

const quoted = (text: string): string => text.trim().replace(/^/gm, "> ");

function section(title: string, items: string[]): string[] {
  const rest = items.length > LISTED_MAX ? [`(and ${items.length - LISTED_MAX} more)`] : [];
  return items.length > 0 ? [`# ${title}`, ...items.slice(0, LISTED_MAX), ...rest, ""] : [];
}

export function formatIntroduction(request: ReviewRequest, framing: Framing, view: View): string {
  const { task, reasons, gateEvidence, proof, earlier, isBrief } = request;
  const { files, shown, notes, reader } = framing;
  const taskLines = [
    ...[task.title, task.details, task.sectionText ? `The text under its heading:\n${task.sectionText}` : ""].filter(
      Boolean,
    ),
    ...task.scope.map((glob) => `May change: ${glob}`),
    ...task.checks.map((check) => `Must pass: ${check}`),
    ...task.artifacts.map((path) => `Must exist: ${path}`),
  ];
  const evidence = gateEvidence.map(({ gate, tail }) =>
    quoted(`${gate}:\n${endOf(plainText(tail).trimEnd(), EVIDENCE_CHARACTERS)}`),
  );
  const open = earlier?.open.map((blocker) => quoted(`${formatLocation(blocker)}: ${blocker.claim}`)) ?? [];
  const shownPaths = new Set(shown.map(({ path }) => path));
  const summarised = new Set(shown.flatMap(({ summary, madeAs }) => (summary && madeAs ? SUMMARIES[madeAs] : [])));
  return [
    ...section("The task", taskLines.map(quoted)),
    ...section(
      "Why the change is reviewed",
      reasons.map((reason) => quoted(describeReason(reason, files, view))),
    ),
    ...section(
      "What running the tests on both sides of the change showed",
      proof ? describeProof(proof, LISTED_MAX).map(quoted) : [],
    ),
    ...section("The question", changesTestedBehaviour(proof) ? [CHANGED_TESTS_QUESTION] : []),
    ...section("The output of the old tests on the new code", proof?.output ? [quoted(proof.output)] : []),
    ...section("An earlier version was blocked for this", reader === "finder" ? open : []),
    ...section("Gates that passed, with the end of their output", reader === "finder" && !isBrief ? evidence : []),
    ...section(
      "Changed files",
      files.map(({ path }) => `${JSON.stringify(path)}${shownPaths.has(path) ? "" : " (not shown)"}`),
    ),
    "# The change",
    ...[...notes, LEGEND, ...summarised],
    ...(view === "blanked" ? [BLANKING] : []),
  ].join("\n");
}

function describeReason({ kind, path, line, message }: ReviewReason, files: ChangedFile[], view: View): string {
  const place = formatLocation({ file: path, line });
  // An exemption's message may quote the very comment that is blanked.
  if (view === "written" || kind !== "exemption") return `${place}: ${message}`;
  const directive = directiveAt(
    files.find((file) => file.path === path),
    line,
  );
  return `${place}: a check is switched off or weakened here${directive && ` (${directive})`}`;
}

/** The words of a blanked comment that name a tool and its rules, up to where the builder's excuse begins. */
function directiveAt(file: ChangedFile | undefined, line = 0): string {
  const written = linesOf(file?.now?.written ?? "")[line - 1] ?? "";
  const blanked = linesOf(file?.now?.blanked ?? "")[line - 1] ?? "";
  const start = written.split("").findIndex((character, at) => character !== blanked[at]);
  const words =
    start < 0
      ? []
      : written
          .slice(start)
          .replace(/^[^\w@]+/, "")
          .split(/\s+/);
  const end = words.findIndex(
    (word, at) =>
      !/\w[-/_:=[]|[a-z][A-Z]|\d|^(noqa|ignore|disable)$/.test(word) || (at > 1 && words[at - 1]?.endsWith(":")),
  );
  return words
    .slice(0, end < 0 ? undefined : end)
    .join(" ")
    .slice(0, DIRECTIVE_CHARACTERS);
}

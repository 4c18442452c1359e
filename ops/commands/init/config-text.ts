import { stringify } from "yaml";
import { oneLine } from "../../terminal/print.ts";
import type { AgentSelection } from "./agents.ts";
import { type Checks, describeLeftOut } from "./checks.ts";
import type { GateSettings } from "./proof/gate.ts";

export const SCHEMA_FILE = ".nightmill.schema.json";

export interface Choices extends Omit<Checks, "gates"> {
  gates: Record<string, GateSettings>;
  /** The value of `commit.subject`. */
  subject?: string;
  hasTests: boolean;
  remote?: string;
  branch?: string;
  backlog: string;
  selection: AgentSelection;
  zones: string[];
  sandbox: boolean;
}

export const SAME_VENDOR = "Models of one maker share blind spots, so such a review is not independent.";
const PROOF_KEYS = "# To prove a change, `tests` runs one test file, and the result of each test is read from `junit`.";

/** A short config that says what each part is for. Unused settings appear as comments. */
export function renderConfig({
  remote,
  branch,
  backlog,
  setup,
  keep,
  gates,
  subject,
  services,
  ciFiles,
  leftOut,
  warnings,
  selection,
  zones,
  sandbox,
}: Choices): string {
  const sections = [
    [`# yaml-language-server: $schema=./${SCHEMA_FILE}`, "# After an edit, run: nightmill doctor"],
    [
      ...(remote ? [yamlEntry("remote", remote)] : []),
      branch ? yamlEntry("branch", branch) : "# branch: nightly  # land here, and not on the remote's default branch",
      yamlEntry("backlog", backlog),
    ],
    [
      "# Installs dependencies in a worktree; runs again when a manifest or lockfile changes.",
      setup ? yamlEntry("setup", setup) : "# setup: ./install-dependencies.sh",
      ...(keep.length > 0 ? [`${yamlEntry("keep", keep)}  # build caches that survive between gate runs`] : []),
      "# copy: [.env.test]  # ignored files that worktrees need",
    ],
    Object.keys(services).length === 0
      ? []
      : [
          "# The servers that CI uses. Each builder and gate gets its own.",
          "services:",
          ...Object.entries(services).flatMap(([name, service]) => map(name, service).map(indent)),
        ],
    [
      "# Nothing lands unless all of these exit 0. Each runs alone, in a clean worktree.",
      ...(ciFiles.length > 0 ? [comment(`Taken from ${ciFiles.join(", ")}`)] : []),
      ...warnings.map((warning) => comment(`WARNING: ${warning}`)),
      ...(Object.values(gates).some(({ tests, junit }) => tests ?? junit) ? [PROOF_KEYS] : []),
      "gates:",
      ...Object.entries(gates).flatMap(([name, gate]) => gateLines(name, gate).map(indent)),
    ],
    subject ? ["# What the subject of each commit must look like.", yamlEntry("commit", { subject })] : [],
    leftOut.length === 0
      ? []
      : [
          "# What CI does that these gates leave out:",
          ...leftOut.map((entry) => comment(`- ${describeLeftOut(entry)}`)),
        ],
    [
      ...map("agents", selection.agents),
      ...(selection.tiers ? [`${yamlEntry("tiers", selection.tiers)}  # add names as fallbacks`] : []),
    ],
    [
      "# Changes in these zones, and those that break or silence a test, need a reviewer or `nightmill approve`.",
      ...map("review", { zones, reviewers: selection.reviewers }),
      ...(selection.sameVendor ? [`  # ${SAME_VENDOR}`, "  same_vendor: true"] : []),
    ],
    ...(sandbox ? [] : [["# Builders and gates run with all of your rights.", "sandbox: off"]]),
  ];
  return `${sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n")}\n`;
}

function gateLines(name: string, gate: GateSettings): string[] {
  const settings = Object.entries(gate).filter(([, value]) => value !== undefined);
  return settings.length > 1 ? map(name, Object.fromEntries(settings)) : [yamlEntry(name, gate.run)];
}

const indent = (text: string): string => text.replace(/^/gm, "  ");

const comment = (text: string): string => `# ${oneLine(text)}`;

function yamlEntry(key: string, value: unknown): string {
  const options = { lineWidth: 0, blockQuote: false, doubleQuotedAsJSON: true, aliasDuplicateObjects: false };
  if (typeof value !== "object") return stringify({ [key]: value }, options).trimEnd();
  return `${key}: ${stringify(value, { ...options, collectionStyle: "flow", flowCollectionPadding: false }).trimEnd()}`;
}

const map = (key: string, values: object): string[] => [
  `${key}:`,
  ...Object.entries(values).map(([name, value]) => indent(yamlEntry(name, value))),
];

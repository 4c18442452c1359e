import { lstatSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../../common/errors.ts";
import { CONFIG_FILE, type Config } from "../../../config/config.ts";
import { configJsonSchema } from "../../../config/json-schema.ts";
import { loadConfig, parseConfig } from "../../../config/load.ts";
import { findPaths } from "../../../config/paths.ts";
import { type Checkout, readCheckout } from "../../../lanes/git/checkout.ts";
import { keepUntracked } from "../../../lanes/git/untracked.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { colorize, oneLine, print, printJson } from "../../terminal/print.ts";
import { table } from "../../terminal/table.ts";
import { describeLeftOut } from "./checks.ts";
import { chooseSettings, type InitOptions } from "./choices.ts";
import { type Choices, renderConfig, SAME_VENDOR, SCHEMA_FILE } from "./config-text.ts";
import { ensureTaskFile } from "./task-file.ts";

const NEXT = [
  ["nightmill doctor", "checks that a night would work"],
  ["nightmill doctor --live", "also tries each agent with one tiny real call"],
  ['nightmill add "<task>"', "as often as you like"],
  ["nightmill start", "and in the morning: nightmill report"],
];

export const run: CommandHandler<InitOptions> = async ({ folder, options }) => {
  const checkout = await readCheckout(findPaths(folder).checkout);
  const file = join(checkout.folder, CONFIG_FILE);
  if (lstatSync(file, { throwIfNoEntry: false })) {
    const { yes: _, json, sandbox, ...settings } = options;
    if (!sandbox || Object.keys(settings).length > 0) {
      throw new UserError(`${file} exists, and \`init\` overwrites nothing. Edit it, or remove it and try again.`);
    }
    const backlog = await writeUntrackedFiles(checkout, loadConfig(checkout.folder));
    if (json) printJson({ file, written: false });
    else
      print(
        `${CONFIG_FILE} exists, and was left as it is. The backlog is ${oneLine(backlog)}.`,
        "",
        "Next:",
        ...table(NEXT),
      );
    return 0;
  }
  const choices = await chooseSettings(checkout, options);
  const text = renderConfig(choices);
  const backlog = await writeUntrackedFiles(checkout, parseConfig(text));
  writeFileSync(file, text, { flag: "wx" });
  if (options.json) {
    const { setup = null, subject = null, services, ciFiles, leftOut, hasTests, warnings } = choices;
    const entries = Object.entries(choices.gates);
    const gates = Object.fromEntries(entries.map(([name, { run }]) => [name, run]));
    const proof = Object.fromEntries(entries.map(([name, { tests = null, junit = null }]) => [name, { tests, junit }]));
    printJson({ file, written: true, setup, gates, proof, subject, services, ciFiles, leftOut, hasTests, warnings });
    return 0;
  }
  const rows = [
    ["Lands on", choices.landsOn],
    ["Backlog", backlog],
    ...labelled("Setup", choices.setup ? [choices.setup] : []),
    ...labelled("Services", Object.keys(choices.services)),
    ...labelled(
      "Gates",
      Object.values(choices.gates).map(({ run }) => run),
    ),
    ...labelled("Subjects", choices.subject ? [choices.subject] : []),
    ...labelled("Taken from", choices.ciFiles),
    ...labelled("Left out", choices.leftOut.map(describeLeftOut)),
    ...labelled("Agents", choices.selection.notes),
    ...labelled("Review", describeReview(choices)),
  ];
  const warnings = choices.warnings.flatMap((warning) => [colorize(["bold", "red"], `WARNING: ${warning}`), ""]);
  print(
    `Wrote ${CONFIG_FILE}.`,
    "",
    ...table(rows.map((row) => row.map(oneLine))),
    "",
    ...warnings,
    "Next:",
    ...table(NEXT),
  );
  return 0;
};

/** The untracked files that go with a config, which a fresh clone lacks. */
async function writeUntrackedFiles(checkout: Checkout, config: Config): Promise<string> {
  const backlog = await ensureTaskFile(checkout, config.backlog);
  const schema = join(checkout.folder, SCHEMA_FILE);
  keepUntracked(checkout.commonFolder, SCHEMA_FILE);
  // Removed first, so that a link of this name is not written through.
  rmSync(schema, { force: true });
  writeFileSync(schema, `${JSON.stringify(configJsonSchema(), null, 2)}\n`);
  return backlog;
}

const labelled = (label: string, lines: string[]): string[][] => lines.map((line, at) => [at === 0 ? label : "", line]);

function describeReview({ zones, selection: { reviewers, sameVendor } }: Choices): string[] {
  const what = [...zones, "changes to tested behaviour"].join(", ");
  if (reviewers.length === 0) return [`${what}: held for \`nightmill approve\`, as there is no second model to review`];
  return [
    `${what}: by ${reviewers.join(" or ")}`,
    ...(sameVendor ? [`With one vendor only, \`same_vendor\` is set. ${SAME_VENDOR}`] : []),
  ];
}

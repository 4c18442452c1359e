// Imports may only point down this list, and never in a circle. Folders in one entry do not import each other.
import { cruise } from "dependency-cruiser";

const LAYERS = [["ops"], ["daemon"], ["gates"], ["lanes"], ["ledger", "backlog"], ["config"], ["common"]];

const rule = (name, from, to) => ({ name, from, to });
const inFolders = (folders) => ({ path: `^(${folders.join("|")})/` });
const forbidden = [
  rule("imports in a circle", inFolders(LAYERS.flat()), { circular: true }),
  rule("the source imports tests", inFolders(LAYERS.flat()), inFolders(["tests", "bench"])),
  rule("lanes/ returns data, and never writes the ledger", inFolders(["lanes"]), {
    path: "^ledger/(ledger|incidents)",
  }),
  ...LAYERS.flatMap((layer, index) =>
    layer.map((folder) => {
      const notBelow = LAYERS.slice(0, index + 1)
        .flat()
        .filter((other) => other !== folder);
      return notBelow.length > 0 ? rule("imports upward", inFolders([folder]), inFolders(notBelow)) : [];
    }),
  ).flat(),
];

const options = {
  tsPreCompilationDeps: true,
  doNotFollow: { path: "node_modules" },
  validate: true,
  ruleSet: { forbidden },
};
const { output } = await cruise(LAYERS.flat(), options);
const problems = [
  ...output.summary.violations.map(
    ({ rule, from, to, cycle }) => `${rule.name}: ${[from, ...(cycle?.map(({ name }) => name) ?? [to])].join(" -> ")}`,
  ),
  // With a TypeScript version that it does not know, the cruiser reads nothing and reports success.
  ...LAYERS.flat()
    .filter(
      (folder) =>
        !output.modules.some(({ source, dependencies }) => source.startsWith(`${folder}/`) && dependencies.length > 0),
    )
    .map((folder) => `no import was seen in ${folder}/`),
];

console.log(problems.join("\n") || `${output.modules.length} modules: all imports point down, and none form a circle`);
process.exitCode = problems.length > 0 ? 1 : 0;

// Imports may only point down this list. Folders in one entry share a floor, and do not import each other.
import { cruise } from "dependency-cruiser";

const FLOORS = [["ops"], ["daemon"], ["gates"], ["lanes"], ["ledger", "backlog"], ["config"]];

const folderOf = (file) => file.split("/")[0];
const floorOf = (file) => FLOORS.findIndex((folders) => folders.includes(folderOf(file)));

const { output } = await cruise(FLOORS.flat(), { tsPreCompilationDeps: true, doNotFollow: { path: "node_modules" } });
const modules = output.modules.filter(({ source }) => floorOf(source) >= 0);
const imports = modules.flatMap(({ source, dependencies }) => dependencies.map(({ resolved }) => [source, resolved]));
const across = imports.filter(([from, to]) => folderOf(from) !== folderOf(to) && floorOf(to) >= 0);

const faults = [
  ...across.filter(([from, to]) => floorOf(to) <= floorOf(from)).map(([from, to]) => `${from} may not import ${to}`),
  ...imports.filter(([, to]) => /^(tests|bench)\//.test(to)).map(([from, to]) => `${from} may not import ${to}`),
  // With a TypeScript that it does not know, the cruiser reads nothing and reports success.
  ...FLOORS.flat()
    .filter((name) => !modules.some(({ source }) => folderOf(source) === name))
    .map((name) => `nothing was scanned in ${name}/`),
  ...(across.length === 0 ? ["no import between folders was seen"] : []),
];

console.log(faults.join("\n") || `${modules.length} modules, ${across.length} imports between folders, all downward`);
process.exitCode = faults.length > 0 ? 1 : 0;

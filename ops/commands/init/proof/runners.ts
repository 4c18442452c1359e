import { posix } from "node:path";
import { parseInvocation } from "../../../../gates/contract/definitions/programs.ts";

/** How a test runner is made to name every test. A path given to it is a shell word. */
export interface Runner {
  /** Where its results go: to a report in JUnit XML or another format, or to its output. */
  results: "xml" | "file" | "output";
  flags(report: string, args: string[]): string[];
  /** Its flags must come before the test files. */
  flagsFirst?: boolean;
  /** An assignment with the effect of `flags`, for a command that cannot be reached. The report's path is not quoted. */
  variable?(report: string): string;
  /** Flags of the project's own that ours would override, or clash with. */
  clashes?: RegExp;
  /** Flags that a run of one file needs. Absent if the runner cannot run one file. */
  oneFile?: string[];
}

const NODE_REPORTERS = ["--test-reporter=spec", "--test-reporter-destination=stdout", "--test-reporter=tap"];

export const RUNNERS = {
  vitest: {
    results: "xml",
    flags: (report, args) => [
      ...(args.some((word) => word.startsWith("--reporter")) ? [] : ["--reporter=default"]),
      "--reporter=junit",
      `--outputFile.junit=${report}`,
    ],
    clashes: /^--outputFile/,
    oneFile: ["--coverage.enabled=false"],
  },
  jest: {
    results: "file",
    flags: (report) => ["--json", `--outputFile=${report}`],
    clashes: /^--(json|outputFile)/,
    oneFile: ["--coverage=false", "--runTestsByPath"],
  },
  // TAP, since node's JUnit shows an empty suite as a passed test.
  node: {
    results: "file",
    flags: (report) => [...NODE_REPORTERS, `--test-reporter-destination=${report}`],
    flagsFirst: true,
    variable: (report) =>
      `NODE_OPTIONS="$NODE_OPTIONS ${NODE_REPORTERS.join(" ")} --test-reporter-destination=\\"${report}\\""`,
    clashes: /^--test-reporter/,
    oneFile: [],
  },
  borp: {
    results: "file",
    flags: (report, args) => [
      ...(args.some((word) => /^(-r$|--reporter)/.test(word)) ? [] : ["--reporter=spec"]),
      `--reporter=tap:${report}`,
    ],
    oneFile: [],
  },
  // It takes one reporter, and the last one wins.
  mocha: { results: "output", flags: () => ["--reporter=tap"], clashes: /^(-O|--reporter-options?)/, oneFile: [] },
  pytest: {
    results: "xml",
    flags: (report) => [`--junitxml=${report}`],
    variable: (report) => `PYTEST_ADDOPTS="$PYTEST_ADDOPTS --junitxml='${report}'"`,
    clashes: /^--junit-?xml|no:junitxml$/,
    oneFile: [],
  },
  go: {
    results: "output",
    flags: () => ["-v"],
    flagsFirst: true,
    variable: () => 'GOFLAGS="$(go env GOFLAGS) -v"',
    clashes: /^--?(v|json|c)(=|$)/,
  },
  // It names every test unless it is told to be quiet.
  cargo: { results: "output", flags: () => [] },
} satisfies Record<string, Runner>;

export type RunnerName = keyof typeof RUNNERS;

export interface RunnerCall {
  name: RunnerName;
  /** The index of the runner's first argument among the command's words, after any `test` or `run`. */
  argsAt: number;
}

/** After a script's name, `--test` is the script's own flag. */
const isNodeTest = (words: string[]): boolean =>
  words.includes("--test") &&
  words.slice(1, words.indexOf("--test")).every((word, at) => word.startsWith("-") || words[at]?.startsWith("-"));

/** The test runner that a command starts, behind any variables and launchers. */
export function findRunner(all: string[]): RunnerCall | undefined {
  let words: string[] | undefined = all;
  while (words?.length) {
    const [path = "", first = ""]: string[] = words;
    const program = posix.basename(path).replace(/^_(?=mocha)|(?<=^py)\.(?=test)/, "");
    const argsAt = all.length - words.length + 1;
    if (/^(node|tsx)$/.test(program) && isNodeTest(words)) return { name: "node", argsAt };
    if (program === "go" || program === "cargo")
      return first === "test" ? { name: program, argsAt: argsAt + 1 } : undefined;
    if (program === "vitest" && /^(bench|list|related|typecheck)$/.test(first)) return undefined;
    if (program === "vitest") return { name: program, argsAt: argsAt + Number(first === "run") };
    if (program !== "node" && Object.hasOwn(RUNNERS, program)) return { name: program as RunnerName, argsAt };
    // These managers run an installed program by its name.
    const isInstalled: boolean = /^(pnpm|yarn|bun)$/.test(program) && /^(vitest|jest|mocha|borp)$/.test(first);
    words = isInstalled ? words.slice(1) : parseInvocation({ words, folder: "", captured: false }).wrapped;
  }
  return undefined;
}

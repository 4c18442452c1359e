import { resolvePath } from "../../../../gates/contract/commands.ts";
import type { Project } from "../project.ts";
import type { TestRun, Word } from "./test-runs.ts";

/** Flags whose value can look like a test path. */
const TAKES_PATH =
  /^(-[ckmprt]|--(config(-file)?|require|import|(experimental-)?loader|env-file|file|root|root[dD]ir|dir|projects?|workspace|exclude|ignore(-glob)?|deselect|cov|cov-config|confcutdir|basetemp|setupFiles\w*|globalSetup|testPathIgnorePatterns|tsconfig|reporters?|test-reporter|grep|coverage\.(include|exclude)|collectCoverageFrom))$/;
const COVERAGE =
  /^(-C$|--(no-)?(cov($|[-=])|coverage|collect-?[cC]overage|check-coverage|experimental-test-coverage|test-coverage-|(lines|branches|functions|statements)($|=)))/;
/** Flags that choose the files, as paths do. */
const CHOOSES_FILES = /^--(shard|test-shard|testPathPatterns?|spec|pattern|changed|onlyChanged)($|=)/;

/** Splits a runner's arguments into the paths of its tests, and the flags that also suit a run of one file. */
export function splitArguments(project: Project, run: TestRun, unwanted?: RegExp): { flags: Word[]; paths: Word[] } {
  const isPath = (word: string): boolean => {
    const path = resolvePath(run.folder, word);
    return /[*/]|^\.$/.test(word) || project.files.some((file) => file === path || file.startsWith(`${path}/`));
  };
  const flags: Word[] = [];
  const paths: Word[] = [];
  let flag = "";
  for (const word of run.words.slice(run.argsAt)) {
    const { value } = word;
    if (value === "--") continue;
    const isFlag = value.startsWith("-");
    const isValue = !isFlag && flag !== "" && (TAKES_PATH.test(flag) || unwanted?.test(flag) || !isPath(value));
    const owner = isFlag ? value : flag;
    const isDropped = [COVERAGE, CHOOSES_FILES, unwanted].some((pattern) => pattern?.test(owner));
    if (!isFlag && !isValue) paths.push(word);
    // `-C` is a condition to node, and coverage to borp.
    else if (!isDropped || (owner === "-C" && run.name !== "borp")) flags.push(word);
    flag = isFlag && !value.includes("=") && value !== "--test" ? value : "";
  }
  return { flags, paths };
}

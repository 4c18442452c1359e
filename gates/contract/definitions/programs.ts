import { posix } from "node:path";
import type { Command } from "../commands.ts";
import { afterFlags, flagValues } from "./tracer.ts";

/** The roles of a command's words. Any word not listed here is an input that the command reads or checks. */
export interface Invocation {
  /** Files that it executes. */
  programs?: string[];
  /** The programs are shell scripts, whatever their names. */
  shell?: boolean;
  /** Files that configure it. */
  settings?: string[];
  /** The command that it starts. */
  wrapped?: string[];
  /** Shell texts that it runs. */
  scripts?: string[];
}

const SHELLS = /^((ba|da|z|k)?sh|source|\.)$/;
const NODES = /^(node|nodejs|tsx|ts-node|babel-node|vite-node|zx|bun|deno)$/;
const INTERPRETERS = /^(python[\d.]*|py|pypy3?|ruby|perl|php|lua|Rscript|pwsh|elixir|java|swift|kotlin)$/;
const TEST_RUNNERS =
  /^(tape|tap|_?mocha|ava|jest|vitest|jasmine|uvu|playwright|py\.?test|unittest|rspec|phpunit|pest|bats|prove)$/;
const WRAPPERS =
  /^(env|exec|command|time|nice|nohup|sudo|xargs|timeout|cross-env|dotenv|npx|pnpx|bunx|uvx|c8|nyc|xvfb-run|corepack)$/;
const TWO_WORD_WRAPPERS = /^((uv|poetry|pipenv|pdm|hatch|rye) run|(bundle|npm|pnpm|yarn) exec|(pnpm|yarn) dlx|bun x)$/;
const WRAPPER_FLAGS =
  /^(-[eknprsuxI]|--(package|reporter|include|exclude|with|extra|group|python|lines|branches|functions|statements|config))$/;
const PRELOAD_FLAGS = /^(-r|--(require|import|loader|experimental-loader|preload|test-reporter))$/;
const NODE_FLAGS = /^(-[rPC]|--(require|import|loader|experimental-loader|preload|env-file|tsconfig|project|config))$/;
const CONFIG_FLAGS =
  /^--?(config(-?(file|path))?|configuration|rcfile|tsconfig|project|settings|env-file|ignore-path|ruleset|bootstrap|opts|cov-config|globalSetup|setupFiles\w*)$/;
const SHORT_CONFIG_FLAGS: [RegExp, RegExp][] = [
  [/^(tsc|tsgo|vue-tsc)$/, /^(-p|-b|--build)$/],
  [
    /^(eslint|jest|vitest|vite|playwright|py\.?test|rubocop|phpunit|phpstan|golangci-lint|stylelint|tox|rollup|webpack|yamllint)$/,
    /^-c$/,
  ],
  [/^(awk|gawk|sed|jq|just|rake|nox)$/, /^-f$/],
];
/** Task runners whose files are not parsed here, and so are protected whole. */
const TASK_FILES = new Map([
  ["just", ["justfile", "Justfile", ".justfile"]],
  ["task", ["Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml"]],
  ["rake", ["Rakefile", "rakefile", "Rakefile.rb"]],
  ["grunt", ["Gruntfile.js"]],
  ["gulp", ["gulpfile.js", "gulpfile.mjs"]],
  ["turbo", ["turbo.json"]],
  ["nx", ["nx.json"]],
]);

export function parseInvocation(command: Command): Invocation {
  const [first = "", ...rest] = command.words;
  if (/^\w+=/.test(first)) {
    const options = first.startsWith("NODE_OPTIONS=") ? first.slice(13).split(" ") : [];
    return { wrapped: rest, programs: flagValues(options, PRELOAD_FLAGS) };
  }
  const name = posix.basename(first);
  const short = SHORT_CONFIG_FLAGS.find(([tool]) => tool.test(name))?.[1];
  const settings = [CONFIG_FLAGS, ...(short ? [short] : [])].flatMap((flag) => flagValues(rest, flag));
  const invocation = parseArguments(name, rest, command.input);
  return {
    ...invocation,
    programs: [...(first.includes("/") ? [first] : []), ...(invocation.programs ?? [])],
    settings: [...settings, ...(TASK_FILES.get(name) ?? [])],
  };
}

function parseArguments(name: string, words: string[], input?: string): Invocation {
  const twoWords = TWO_WORD_WRAPPERS.test(`${name} ${words[0]}`);
  if (twoWords || WRAPPERS.test(name)) {
    const wrapped = afterFlags(words.slice(twoWords ? 1 : 0), WRAPPER_FLAGS).slice(name === "timeout" ? 1 : 0);
    return { wrapped: wrapped[0]?.endsWith(".py") ? ["python", ...wrapped] : wrapped };
  }
  if (name === "coverage" && words[0] === "run") return { wrapped: ["python", ...words.slice(1)] };
  if (name === "eval") return { scripts: [words.join(" ")] };
  if (name === "concurrently")
    return { scripts: words.map((word) => word.replace(/^(npm|pnpm|yarn|bun):/, "$1 run ")) };
  if (SHELLS.test(name)) {
    const [operand = input ?? ""] = afterFlags(words, /^-[a-z]*o$/);
    const flags = words.slice(0, Math.max(0, words.indexOf(operand)));
    if (flags.includes("-n")) return {};
    return flags.some((flag) => /^-[a-z]*c$/.test(flag))
      ? { scripts: [operand] }
      : { programs: [operand], shell: true };
  }
  if (TEST_RUNNERS.test(name)) return { programs: [...testFiles(words), ...flagValues(words, PRELOAD_FLAGS)] };
  if (NODES.test(name)) return parseNodeArguments(name, words, input);
  if (INTERPRETERS.test(name)) return parseInterpreterArguments(name, words, input);
  if (name === "go" && words[0] === "run") return { programs: words.filter((word) => word.endsWith(".go")) };
  return {};
}

function parseNodeArguments(name: string, all: string[], input?: string): Invocation {
  const subcommand = name === "bun" || name === "deno" ? all[0] : undefined;
  if (/^(check|lint|fmt|build|compile|install|add|task)$/.test(subcommand ?? "")) return {};
  const words = subcommand === "run" ? all.slice(1) : all;
  const operands = afterFlags(words, NODE_FLAGS);
  const flags = words.slice(0, words.length - operands.length);
  const preloads = flagValues(flags, PRELOAD_FLAGS).flatMap(nodeFiles);
  if (flags.includes("--test") || subcommand === "test") return { programs: [...preloads, ...testFiles(operands)] };
  if (flags.some((flag) => /^(-[cep]|-pe|--(check|eval|print|run))$/.test(flag))) return { programs: preloads };
  const [program = input ?? ""] = operands;
  const installed = /node_modules\/(?:\.bin\/)?([^/]+)/.exec(program)?.[1];
  if (installed) return { programs: preloads, wrapped: [installed, ...operands.slice(1)] };
  return { programs: [...preloads, ...nodeFiles(program)] };
}

function parseInterpreterArguments(name: string, words: string[], input?: string): Invocation {
  const operands = afterFlags(words, /^(-[WXId]|-cp|-classpath|--(source|rcfile))$/);
  const flags = words.slice(0, words.length - operands.length);
  const [program = input ?? ""] = operands;
  if (flags.includes("-m")) {
    // A file of the module's name in the working folder would be run instead of the installed tool.
    const module = program.replaceAll(".", "/");
    return { programs: [`${module}.py`, `${module}/__main__.py`], wrapped: operands };
  }
  const inlineOrSyntaxOnly = name === "php" ? /^-[lr]$/ : /^-w?[ce]$/;
  return flags.some((flag) => inlineOrSyntaxOnly.test(flag)) ? {} : { programs: [program] };
}

const nodeFiles = (name: string): string[] =>
  name === "" || /\.\w+$/.test(name) ? [name] : [name, `${name}.js`, `${name}/index.js`];

function testFiles(words: string[]): string[] {
  const flagsNamingOtherFiles =
    /^--(cov|ignore|exclude|deselect|coverage\.\w+|collectCoverageFrom|findRelatedTests)$|^related$/;
  return words
    .filter((word, at) => !word.startsWith("-") && !flagsNamingOtherFiles.test(words[at - 1] ?? ""))
    .map((word) => word.replace(/::.*|:\d+$/, ""))
    .filter((word) => /\.\w+$/.test(word));
}

import { posix } from "node:path";
import { forEachChild, parse, type Command as SimpleCommand, type SyntaxNode } from "unbash";

/** One program with its arguments. */
export interface Command {
  words: string[];
  /** Where it runs, relative to the repository's root, which is "". */
  folder: string;
  /** Its output goes to another command or to a file. */
  captured: boolean;
  /** The file on its standard input. */
  input?: string;
}

/** The folder that a shell or subshell started in, and the one that it is in now. */
interface Shell {
  start: string;
  folder: string;
}

type Variables = Map<string, string>;

/** Stands for text that is known only when the command runs. At the start of a path it is read as the root. */
const UNKNOWN = "§";
/** Marks where the shell splits the value of an unquoted variable into words. */
const WORD_BREAK = "\0";

// The idioms by which a script finds its own folder: `$(dirname "$0")`, `${0%/*}` and `$(cd <folder> && pwd)`.
const SCRIPT_FOLDER =
  /\$\(dirname (?:-- )?"?\$\{?(?:0|BASH_SOURCE(?:\[0\])?)\}?"?\)|\$\{(?:0|BASH_SOURCE(?:\[0\])?)%\/\*\}/g;
const ABSOLUTE_FOLDER = /\$\(\s*cd (?:-- )?"?(§[^\s"]*)"?([^\s"]*)[^()\n]{0,40}pwd(?: -P)?\s*\)/g;

/** The path that a word names, relative to the root. Undefined for a glob, an unknown path or one outside the tree. */
export function resolvePath(folder: string, word: string): string | undefined {
  const rooted = /^§(\/.*)?$/.exec(word);
  const name = rooted ? `.${rooted[1] ?? ""}` : word;
  if (/^([/~]|$)|[§*?\n]|:\/\//.test(name)) return undefined;
  const path = posix.join(rooted ? "" : folder, name).replace(/\/$/, "");
  if (path === ".." || path.startsWith("../")) return undefined;
  return path === "." ? "" : path;
}

/** Every command in a shell text, on all its branches. `scriptFolder` is the folder of the file that holds the text. */
export function parseCommands(text: string, startFolder = "", scriptFolder = startFolder): Command[] {
  const source = text
    .replaceAll("\r\n", "\n")
    .replace(SCRIPT_FOLDER, () => `${UNKNOWN}/${scriptFolder}`)
    .replace(ABSOLUTE_FOLDER, "$1$2");
  const variables: Variables = new Map();
  const commands: Command[] = [];

  const visit = (node: SyntaxNode, shell: Shell, captured: boolean): void => {
    const substituted = node.type === "CommandExpansion";
    const ownShell = substituted || node.type === "Subshell" || node.type === "ProcessSubstitution";
    const inner = ownShell ? { start: shell.folder, folder: shell.folder } : shell;
    const piped: readonly SyntaxNode[] = node.type === "Pipeline" ? node.commands.slice(0, -1) : [];
    forEachChild(node, (child) => visit(child, inner, captured || substituted || piped.includes(child)));
    if (node.type === "ArrayValue") {
      // An array often stores a command to run later, as in `CHECK=(node check.js)`.
      commands.push({ words: expandWords(node.elements, variables), folder: shell.folder, captured });
    }
    if (node.type !== "Command") return;

    const { words, input, writesFile } = expandCommand(node, variables);
    const [program, ...args] = words;
    const target = args.at(-1) ?? "";
    if (program === "popd" || (program === "cd" && target === "-")) shell.folder = shell.start;
    else if (program === "cd" || program === "pushd") shell.folder = resolvePath(shell.folder, target) ?? shell.folder;
    else if (program) commands.push({ words, folder: shell.folder, captured: captured || writesFile, input });
  };

  // The parser gives up at syntax that is not Bash's, such as zsh's. The commands after it must be protected too,
  // so the rest is then parsed in small pieces.
  const errorAt = parse(source).errors?.[0]?.pos;
  const pieces = errorAt === undefined ? [] : source.slice(errorAt).split(/[\n;&|()]/);
  const scripts = [source.slice(0, errorAt), ...pieces].map((piece) => ({ piece, script: parse(piece) }));
  for (const { piece, script } of scripts) collectVariables(script, piece, variables);
  const shell = { start: startFolder, folder: startFolder };
  for (const { script } of scripts) visit(script, shell, false);
  return commands;
}

/** Notes each variable that is set at the start of a line, to a value with no other variable in it. The last wins. */
function collectVariables(node: SyntaxNode, source: string, variables: Variables): void {
  forEachChild(node, (child) => collectVariables(child, source, variables));
  if (node.type !== "Command" || (node.name && !/^(export|readonly|local)$/.test(node.name.value))) return;
  const [first] = node.name ? node.args : node.prefix;
  const startsLine = source.slice(source.lastIndexOf("\n", node.pos) + 1, node.pos).trim() === "";
  if (!startsLine || first?.type !== "Assignment" || first.append || first.value.type !== "Word") return;
  const usesVariable = first.text.replace(/\$\(.*\)/s, "").includes("$");
  if (!usesVariable) variables.set(first.name, expand(first.value, variables, true));
}

function expandCommand(node: SimpleCommand, variables: Variables) {
  const assignments = node.prefix.filter(({ type }) => type === "Assignment");
  const words = expandWords([...assignments, ...(node.name ? [node.name] : []), ...node.args], variables);
  const filesAfter = (operator: "<" | ">") =>
    node.redirects.flatMap((one) =>
      one.operator === operator && one.target ? expand(one.target, variables, true) : [],
    );
  return { words, input: filesAfter("<").at(-1), writesFile: filesAfter(">").some((file) => file !== "/dev/null") };
}

const expandWords = (words: readonly SyntaxNode[], variables: Variables): string[] =>
  words.flatMap((word) => expand(word, variables, false).split(WORD_BREAK).filter(Boolean));

/** The text of a word, or of a part of one, as far as it is known without running anything. */
function expand(node: SyntaxNode, variables: Variables, quoted: boolean): string {
  const substitute = (value = UNKNOWN) => (quoted ? value : value.replace(/\s+/g, WORD_BREAK));
  switch (node.type) {
    case "Assignment":
      return `${node.name}=${expand(node.value, variables, true)}`;
    case "Word":
      return node.parts?.map((part) => expand(part, variables, quoted)).join("") ?? node.value;
    case "DoubleQuoted":
      return node.parts.map((part) => expand(part, variables, true)).join("");
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
    case "Glob":
      return node.value;
    case "BraceExpansion":
      return node.text;
    case "SimpleExpansion":
      return substitute(variables.get(node.text.slice(1)));
    case "ParameterExpansion": {
      const { operation, parameter, prefix, index } = node;
      const hasDefault = operation?.type === "Default" && /[-=]/.test(operation.operator);
      if (hasDefault) return substitute(expand(operation.operand, variables, true));
      return operation || prefix || index ? UNKNOWN : substitute(variables.get(parameter));
    }
    default:
      return UNKNOWN;
  }
}

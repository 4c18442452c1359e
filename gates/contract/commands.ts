import { posix } from "node:path";
import shellQuote, { type ParseEntry } from "shell-quote";

/** One program with its arguments. */
export interface Command {
  words: string[];
  /** Where it runs, relative to the top folder, which is "". */
  folder: string;
  /** Another command or a file takes its output. */
  captured: boolean;
  /** The file on its standard input. */
  input?: string;
}

/** Stands for text that is known only when the command runs. At the start of a path it is read as the top folder. */
const UNKNOWN = "§";

const KEYWORDS = /^(if|then|elif|else|do|while|until|[!{}])$/;
const HERE_DOCUMENT = /(?<!<)<<-?[ \t]*(["']?)([A-Za-z_]\w*)\1(.*)\n[\s\S]{0,20000}?^\t*\2$/gm;
const OWN_FOLDER =
  /\$\(dirname (?:-- )?"?\$\{?(?:0|BASH_SOURCE(?:\[0\])?)\}?"?\)|\$\{(?:0|BASH_SOURCE(?:\[0\])?)%\/\*\}/g;
const ABSOLUTE_FOLDER = /\$\(\s*cd (?:-- )?"?(§[^\s"]*)"?([^\s"]*)[^()\n]{0,40}pwd(?: -P)?\s*\)/g;
const ASSIGNMENT = /^[ \t]*(?:export |readonly |local )?(\w+)=(["']?)([^\n"'$`;]*)\2[ \t]*(?:;|$)/gm;
const SUBSTITUTION = /\$\(([^()]*)\)|`([^`\n]*)`/g;

/** The path from the top folder that a word names; nothing if it is outside, a glob or not known. */
export function resolvePath(folder: string, word: string): string | undefined {
  const rooted = /^§(?:\d+§)?(\/.*)?$/.exec(word);
  const name = rooted ? `.${rooted[1] ?? ""}` : word;
  if (/^([/~]|$)|[§*?\n]|:\/\//.test(name)) return undefined;
  const path = posix.join(rooted ? "" : folder, name).replace(/\/$/, "");
  if (path === ".." || path.startsWith("../")) return undefined;
  return path === "." ? "" : path;
}

/** The commands of a shell text that starts in `start`. `home` is the folder of the script that holds the text. */
export function parseCommands(text: string, start = "", home = start): Command[] {
  let script = text
    .replace(/\\\r?\n/g, " ")
    .replace(HERE_DOCUMENT, "$3")
    .replace(OWN_FOLDER, () => `${UNKNOWN}/${home}`)
    .replace(ABSOLUTE_FOLDER, "$1$2");
  const substitutions: string[] = [];
  for (let depth = 0; depth < 4; depth++) {
    script = script.replace(SUBSTITUTION, (_, round, ticked) => `§${substitutions.push(round ?? ticked) - 1}§`);
  }
  const variables = new Map([...script.matchAll(ASSIGNMENT)].map(([, name, , value]) => [name, value]));
  const commands: Command[] = [];

  const read = (source: string, from: string, substituted: boolean): void => {
    const outer: string[] = [];
    let command: Command = { words: [], folder: from, captured: substituted };
    let redirection: string | undefined;
    for (const token of [...tokensOf(source, variables), { op: ";" }]) {
      if (typeof token === "string" || "pattern" in token) {
        const word = typeof token === "string" ? token : token.pattern;
        for (const [, at] of word.matchAll(/§(\d+)§/g)) {
          read(substitutions.splice(Number(at), 1, "")[0] ?? "", command.folder, true);
        }
        if (redirection === "<") command.input = word;
        else if (redirection) command.captured ||= redirection === ">" && word !== "/dev/null";
        else if (command.words.length > 0 || !KEYWORDS.test(word)) command.words.push(word);
        redirection = undefined;
      } else if ("op" in token && /^&?[<>]+[&|-]?$/.test(token.op)) {
        redirection = token.op;
      } else if ("op" in token) {
        let { folder } = command;
        const [program, ...rest] = command.words;
        if (program === "cd" || program === "pushd") {
          const target = rest.at(-1) ?? "";
          folder = target === "-" ? from : (resolvePath(folder, target) ?? folder);
        } else if (program === "popd") folder = from;
        else if (program) commands.push({ ...command, captured: command.captured || token.op === "|" });
        if (token.op.endsWith("(")) outer.push(folder);
        if (token.op === ")") folder = outer.pop() ?? folder;
        command = { words: [], folder, captured: substituted };
      }
    }
  };
  read(script, start, false);
  return commands;
}

function tokensOf(source: string, variables: Map<string | undefined, string | undefined>): ParseEntry[] {
  const valueFor = (name: string) => variables.get(name) ?? /^\w+:?[-=]([^$]*)$/.exec(name)?.[1] ?? UNKNOWN;
  // shell-quote throws on a `${` that is empty, open or holds an operator, and reads a line break as a space.
  const closed = source.replace(/\$\{(?![\w:=./-]+\})([^{}\n]{0,200}\})?/g, UNKNOWN).replace(/\r?\n/g, "\n;");
  return shellQuote.parse(closed, valueFor, { splitUnquoted: true });
}

import { realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, isAbsolute, resolve } from "node:path";
import { parse, quote } from "shell-quote";
import type { Agent } from "../../config/config.ts";
import { findPaths } from "../../config/paths.ts";
import type { Access } from "../process/process.ts";
import { findOnPath, isFile } from "../process/programs.ts";
import { shellArgv } from "../process/shell.ts";
import { contains } from "../sandbox/mount-rules.ts";

export interface Program {
  /** The first word of the command, and the file that it resolves to, if any. */
  name: string;
  file?: string;
  argv(args: string[]): string[];
  /** What the sandbox must expose for the command to work. */
  access: Access;
}

// shell-quote's parser drops the original spelling of each word, which is needed to rewrite a command in place.
const TOKEN = /(?:[^\s'"\\;&|<>()]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+|[;&|<>()\n]/gs;
const INTERPRETER = /^(node|tsx|deno|bun|python[\d.]*|ruby|perl|php|(ba|da|z)?sh)$/;

/** How an agent is started: its `command`, or else the CLI's usual name. */
export function findProgram(agent: Agent, checkout: string): Program {
  const files: string[] = [];
  let first: Pick<Program, "name" | "file"> | undefined;
  let expects: "program" | "script" | "argument" | "redirection" = "program";

  const command = (agent.command ?? agent.cli).replace(TOKEN, (token) => {
    const role = expects;
    if (/^[;&|<>()\n]$/.test(token)) {
      expects = /[<>]/.test(token) ? "redirection" : "program";
      return token;
    }
    if (token.startsWith("-") || (role === "program" && /^(\w+=|(exec|env)$)/.test(token))) return token;
    const word = unquote(token);
    expects = role === "program" && INTERPRETER.test(basename(word)) ? "script" : "argument";
    if (role === "redirection") return token;

    const searched = role === "program" && !word.includes("/");
    // A bare argument, as in `rm old.txt`, refers to the agent's working folder, never to the owner's checkout.
    const named = role !== "argument" || isAbsolute(word) || /^\.\.?\//.test(word);
    const file = searched ? findOnPath(word) : [resolve(checkout, word)].find((path) => named && isFile(path));
    if (role === "program") first ??= { name: word, file };
    if (!file) return token;
    files.push(file);
    return searched ? token : quote([file]);
  });

  return {
    ...(first ?? { name: command }),
    argv(args) {
      if (!agent.command) return [command, ...args];
      return args.length > 0 ? [...shellArgv(`${command} "$@"`), agent.name, ...args] : shellArgv(command);
    },
    access: { readable: files, visible: findVisiblePaths(files, checkout) },
  };
}

function unquote(token: string): string {
  try {
    const [word] = parse(token.replace(/^~(?=\/)/, "$HOME"), process.env);
    return typeof word === "string" ? word : token;
  } catch {
    return token;
  }
}

/** A script needs the files beside it, and an npm package its dependencies, unless that exposes a private folder. */
function findVisiblePaths(files: string[], checkout: string): string[] {
  const privateFolders = [checkout, findPaths(checkout).state, homedir(), tmpdir()];
  const found = files
    .flatMap((file) => [file, realpathSync(file)])
    .map((file) => {
      const folder = /^.*?\/node_modules(?=\/)/.exec(file)?.[0] ?? dirname(file);
      // A dot folder, as in `ssh -i ~/.ssh/key`, is where credentials are kept.
      return basename(folder).startsWith(".") || privateFolders.some((path) => contains(folder, path)) ? file : folder;
    });
  return [...new Set(found)];
}

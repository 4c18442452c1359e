import { basename, extname } from "node:path";
import { runInNewContext } from "node:vm";
import type { refractor as Lexer } from "refractor/all";
import { UnreviewableError } from "./request.ts";

type Node = ReturnType<typeof Lexer.highlight>["children"][number];
type Span = [start: number, end: number];

const LEXER_LIMIT_MS = 5000;
const COMMENT_TOKENS = ["comment", "doc-comment", "doc"];

/** The file names and extensions that the lexer does not know as a language's name. */
const LANGUAGE_ALIASES = {
  javascript: "mjs cjs node",
  typescript: "mts cts",
  python: "pyi pyw",
  rust: "rs",
  // The Kotlin grammar takes `//` inside a string for a comment, which would hide code.
  java: "kt kts",
  c: "h",
  cpp: "cc cxx hh hpp hxx",
  objectivec: "m mm",
  ruby: "rake gemspec gemfile rakefile",
  perl: "pl pm",
  bash: "zsh ksh dash env gitignore dockerignore eslintignore prettierignore",
  powershell: "ps1 psm1",
  elixir: "ex exs",
  erlang: "erl",
  clojure: "clj cljs",
  fsharp: "fs",
  ocaml: "ml",
  julia: "jl",
  hcl: "tf tfvars",
  protobuf: "proto",
  json5: "jsonc",
  ini: "cfg conf npmrc",
  makefile: "mk",
  markup: "htm vue svelte",
};
const LANGUAGES = new Map(
  Object.entries(LANGUAGE_ALIASES).flatMap(([language, names]) => names.split(" ").map((name) => [name, language])),
);

const loadLexer = async (): Promise<typeof Lexer> => (await import("refractor/all")).refractor;

export async function grammarOf(path: string, text: string): Promise<string | undefined> {
  const lexer = await loadLexer();
  const interpreter = /^#!\S*?(?:env +)?([a-z]+)[\d.]*(?:\s|$)/.exec(text.slice(0, 200))?.[1] ?? "";
  const name = basename(path).toLowerCase();
  const kind = /^(docker|make)file\b/.exec(name)?.[0] ?? (extname(name) || name).replace(".", "");
  // The lexer's `wasm` is the text format, which such a file is not.
  return [kind, interpreter]
    .map((word) => LANGUAGES.get(word) ?? word)
    .find((word) => word && word !== "wasm" && lexer.registered(word));
}

/**
 * Replaces the comments on added lines with spaces, which keeps every line and column in place. A comment that
 * opens on an added line is blanked whole, so that old code which it comments out does not look live.
 */
export async function blankComments(path: string, text: string, added: Set<number>): Promise<string> {
  const language = added.size > 0 && (await grammarOf(path, text));
  if (!language) return text;
  let blanked = "";
  let at = 0;
  let line = 1;
  for (const [start, end] of findCommentSpans(await lex(path, text, language), text, language)) {
    const code = text.slice(at, start);
    const comment = text.slice(start, end).split("\n");
    const first = line + code.split("\n").length - 1;
    const isAdded = (offset: number): boolean => added.has(first) || added.has(first + offset);
    blanked += code + comment.map((row, offset) => (isAdded(offset) ? row.replace(/[^\r]/g, " ") : row)).join("\n");
    at = end;
    line = first + comment.length - 1;
  }
  return blanked + text.slice(at);
}

async function lex(path: string, text: string, language: string): Promise<Node[]> {
  const lexer = await loadLexer();
  try {
    // The grammars are regular expressions, and only `vm` can interrupt one that backtracks.
    const run = (): Node[] => lexer.highlight(text, language).children;
    return runInNewContext("run()", { run }, { timeout: LEXER_LIMIT_MS });
  } catch (cause) {
    throw new UnreviewableError(`The comments in ${path} could not be found within ${LEXER_LIMIT_MS / 1000} s.`, {
      cause,
    });
  }
}

function findCommentSpans(nodes: Node[], text: string, language: string): Span[] {
  const spans: Span[] = [];
  let at = 0;
  let depth = 0;
  let previous = "";
  const visit = (node: Node, inComment: boolean): void => {
    if (node.type === "text") {
      at += node.value.length;
      if (!inComment) previous = node.value.trimEnd().at(-1) ?? previous;
    }
    if (node.type !== "element") return;
    const kinds = [node.properties.className].flat();
    const start = at;
    // Python's docstring is a string that makes a statement of its own.
    const isDocstring =
      /^py/.test(language) && kinds.includes("triple-quoted-string") && depth === 0 && startsLine(text, start);
    const isComment = (isDocstring && previous !== "\\") || COMMENT_TOKENS.some((kind) => kinds.includes(kind));
    for (const child of node.children) visit(child, inComment || isComment);
    if (kinds.includes("punctuation")) depth += Number("([{".includes(previous)) - Number(")]}".includes(previous));
    const isShebang = start === 0 && text.startsWith("#!");
    if (isComment && !inComment && !isShebang) spans.push([start, at]);
  };
  for (const node of nodes) visit(node, false);
  return spans;
}

const startsLine = (text: string, at: number): boolean => text.slice(text.lastIndexOf("\n", at) + 1, at).trim() === "";

import { posix } from "node:path";

const EXTENSIONS = {
  js: "js jsx mjs cjs ts tsx mts cts vue svelte astro",
  python: "py pyi",
  rust: "rs",
  go: "go",
  jvm: "java kt kts scala groovy gradle",
  ruby: "rb rake",
  c: "c h cc cpp cxx hpp hh m mm",
  csharp: "cs csproj props",
  shell: "sh bash zsh bats",
  php: "php",
  swift: "swift",
  style: "css scss less",
};

export type Language = keyof typeof EXTENSIONS;

const LANGUAGES = new Map(
  Object.entries(EXTENSIONS).flatMap(([language, all]) =>
    all.split(" ").map((one) => [`.${one}`, language as Language]),
  ),
);

/** Undefined for prose and data files. */
export function languageOf(path: string, text = ""): Language | undefined {
  const extension = posix.extname(path);
  if (extension !== "" || !text.startsWith("#!")) return LANGUAGES.get(extension);
  const interpreter = /python|ruby|node/.exec(text.slice(0, text.indexOf("\n")))?.[0];
  return interpreter === "node" ? "js" : ((interpreter as Language | undefined) ?? "shell");
}

// A string cannot open at an escaped quote, which also keeps the search linear.
export const STRING = /(?<!\\)(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')/g;

/** A line with its one-line strings emptied, so that words in them are not taken for code. */
export const withoutStrings = (line: string): string => line.replace(STRING, '""');

/** The lines, trimmed, with comment lines left empty. */
export function codeLines(lines: string[], language?: Language): string[] {
  const hashComments = language === undefined || /python|ruby|shell|php/.test(language);
  let closer: string | undefined;
  return lines.map((raw) => {
    const line = raw.trim();
    const opener = closer ? "" : (language === "python" ? /^("""|''')/ : /^(\/\*|=begin)/).exec(line)?.[0];
    if (opener) closer = { "/*": "*/", "=begin": "=end" }[opener] ?? opener;
    // A lone `"""` after code opens a multi-line string, but the code before it still counts.
    else if (!closer && language === "python" && line.split('"""').length === 2) {
      closer = '"""';
      return line;
    }
    if (!closer) return line.startsWith("//") || (hashComments && /^#(?!\[)/.test(line)) ? "" : line;
    const end = line.indexOf(closer, opener?.length);
    if (end < 0) return "";
    const rest = line.slice(end + closer.length).trim();
    closer = undefined;
    return rest;
  });
}

import { mapSides, type Sides, type SplitConflicts } from "../../../lanes/git/merge-file.ts";
import { type Language, languageOf, STRING } from "../../contract/exemptions/languages.ts";
import { mergeInlineList, parseInlineList } from "./inline-list.ts";
import { type KeyedLine, mergeKeyedLines } from "./keyed-lines.ts";

const MODULE = `["'][^"'\\n]+["']`;
const NAMES = String.raw`\{[\w$\s,:.]*\}`;
const REQUIRE = String.raw`require\(${MODULE}\)[\w$.]*`;

/** The statements that only import or export. */
const STATEMENTS: Partial<Record<Language, string[]>> = {
  js: [
    String.raw`import (?:[\w$*, ]*(?:${NAMES} )?from )?${MODULE}(?: with \{.*\})?`,
    String.raw`export (?:type )?(?:\*(?: as [\w$]+)?|${NAMES})(?: from ${MODULE})?`,
    String.raw`(?:const|let|var) (?:[\w$]+|${NAMES}) = ${REQUIRE}`,
    String.raw`(?:module\.)?exports\.[\w$]+ = (?:${REQUIRE}|[\w$.]+)`,
    String.raw`module\.exports = ${NAMES}`,
  ],
  python: [
    String.raw`import [\w., ]+`,
    String.raw`from [\w.]+ import (?:\([\w\s,]*\)|[\w*, ]+)`,
    String.raw`__all__ = [[(][\w\s,"']*[\])]`,
  ],
  rust: [String.raw`(?:pub(?:\(\w+\))? )?(?:use [\w\s:{},*]+|mod \w+);`],
  go: [String.raw`(?:import )?(?:[\w.]+ )?(?<!return )"[\w./~-]+"`],
  jvm: [String.raw`import [\w.* ]+`],
  swift: [String.raw`import [\w. ]+`],
  csharp: [String.raw`(?:global )?using [\w.= ]+;`],
  c: [String.raw`#\s*(?:include|import) [<"][\w./+-]+[>"]`],
  php: [String.raw`use [\w\\ ]+;`],
  ruby: [`require(?:_relative)? ${MODULE}`],
};

/** Stands for a line break inside a statement, so that git takes the statement as one line. */
const FOLD = "\u001f";
const KEYWORDS = new Set(["import", "export", "type", "from", "const", "let", "var", "as", "module", "exports"]);

export const mayHaveImports = (path: string): boolean => (languageOf(path) ?? "style") in STATEMENTS;

/** Merges conflicts that consist of nothing but imports and exports. */
export async function mergeImports(
  path: string,
  texts: Sides<string>,
  split: SplitConflicts,
): Promise<string | undefined> {
  const language = languageOf(path) ?? "style";
  if (Object.values(texts).some((text) => text.includes(FOLD))) return undefined;
  const statement = String.raw`[ \t]*(?:${STATEMENTS[language]?.join("|")});?`;
  const [anywhere, whole] = [new RegExp(`^${statement}$`, "gm"), new RegExp(`^${statement}$`)];
  const chunks = await split(
    mapSides(texts, (text) => text.replace(anywhere, (found) => found.replaceAll("\n", FOLD))),
  );
  const conflicts = chunks.flatMap((chunk) =>
    Array.isArray(chunk) ? [] : mapSides(chunk, (lines) => lines.map(unfold)),
  );
  // A compiler refuses a name that is bound twice. These two may let the later one win.
  if ((language === "js" || language === "python") && conflicts.some(bindsNameTwice)) return undefined;
  // A file that imports from one module on several lines keeps each name on its own.
  const isOnePerLine = Object.values(texts).some((text) => {
    const frames = [...text.matchAll(anywhere)].flatMap(([found]) => listIn(found)?.frame ?? []);
    return new Set(frames).size < frames.length;
  });
  const keyLine = (text: string): KeyedLine => {
    const { key } = keyStatement(text);
    const items = isOnePerLine ? listIn(text)?.items : undefined;
    return { text, key: items?.length === 1 ? `${key} ${items}` : key };
  };
  const merged = mergeKeyedLines(chunks, {
    parse(lines) {
      const unfolded = lines.map(unfold);
      return unfolded.every((line) => !line.trim() || whole.test(line)) ? unfolded.map(keyLine) : undefined;
    },
    mergeLine: (versions) => mergeInlineList(versions, nameOf),
  });
  return merged && unfold(merged);
}

const unfold = (text: string): string => text.replaceAll(FOLD, "\n");

/** The key starts with what import sorters go by: the module, and in Python `import` before `from`. */
function keyStatement(text: string): KeyedLine {
  if (!text.trim()) return { text };
  const statement = listIn(text)?.frame ?? text.replace(/\s/g, "");
  const module = text.includes("__all__") ? "" : (text.match(STRING)?.[0]?.slice(1, -1) ?? "");
  const order = module.startsWith(".") ? `1 ${module}` : `0 ${module}`;
  return { text, key: `${order} ${statement.replace(/^from(.*?)import/, "with $1 ")}` };
}

/** The argument of `require` is no list of names. */
const listIn = (text: string) => (/^[^{]*require\(/.test(text) ? undefined : parseInlineList(text));

/** The name that an item such as `a`, `type a`, `b as a` or `a: b` stands for. */
const nameOf = (item: string): string =>
  item
    .split(":", 1)[0]
    ?.match(/[\w$]+/g)
    ?.at(-1) ?? item;

function bindsNameTwice({ ours, theirs }: Sides<string[]>): boolean {
  if ([...ours, ...theirs].some((text) => text.endsWith(" import *"))) return true;
  const bindings = (statements: string[]) =>
    statements.flatMap((text) => {
      const use = /^\s*(export |module\.|exports\.|__all__)/.test(text) ? "exported" : "imported";
      const alone = text.replace(STRING, "").split("=", 1)[0] ?? "";
      const names =
        listIn(text)?.items.map(nameOf) ??
        alone
          .match(/[\w$]+/g)
          ?.filter((word) => !KEYWORDS.has(word))
          .slice(-1);
      return (names ?? []).map((name) => [`${use} ${name}`, keyStatement(text).key] as const);
    });
  const own = new Map(bindings(ours));
  const unchanged = new Set(ours);
  return bindings(theirs.filter((text) => !unchanged.has(text))).some(([name, key]) => (own.get(name) ?? key) !== key);
}

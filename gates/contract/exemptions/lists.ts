import { posix } from "node:path";
import type { Match, SourceFile } from "../diff-scanner.ts";
import { codeLines, type Language, languageOf, STRING } from "./languages.ts";

const DESCRIPTION = "adds an entry to an allow or ignore list";
/** These say what is stored or shipped, not what is checked. */
const ORDINARY_FILE =
  /^\.(git|docker|npm|vscode|vercel|gcloud|helm|hg|slug)ignore$|\.(md|mdx|rst|adoc|html|svg|snap)$|lock\.(json|yaml)$/i;
const LIST_FILE =
  /^\.[\w-]*ignore$|^\.rubocop_todo\.yml$|\.supp$|(^|[-_.])((allow|white|ignore|skip)[-_]?list|baseline|suppressions?|exemptions|exclusions|waivers|ignore|ignores(?=\.|$)|^ignores|known[-_](failures|issues)|expected[-_]failures|xfails?|quarantine)([-_.]|$)/i;
const LIST_WORD =
  /(^|_)(allow(ed|list)?|whitelist(ed)?|ignor(es?|ed|elist)|exempt(ed|ions?)?|suppress(ed|ions)|waive(d|rs)|skip(ped|list)?|exclu(des?|ded|sions)|grandfathered|known_(failures|issues|violations))(_|$)/;
/** A name, perhaps a type, and then the bracket that opens its value. */
const LIST_START =
  /(?<![\w$-])([\w$-]{4,80})["']?(?:\[\])? ?(?::[^=\n]{1,80}=|:=|\+?=|:) ?(?:new |&|%[wi])?(?:\[\]|map\[\w+\])?[\w.:!<>, ]{0,60}?(?:\{\}(?=\{))?([[({])/g;
const LIST_GROWTH = /(?<![\w$])([A-Z_]{4,80}|\w{4,80}[lL]ist)\.(?:add|push|append|extend|insert|update|Add)\(/g;
const CONTAINER =
  /^(new |&|%[wi])?(\[\].*|map\[.*|\w*(set|list|array|map|tuple|dict)(of)?(<.*>)?|[\w:.]+[.:](of|from|freeze|asList)|vec!|\w+\[\])?$/i;
const HINT = /allow|whitelist|ignor|exempt|suppress|waive|skip|exclu|grandfathered|known_?(fail|iss|viol)/i;
const ENTRY = new RegExp(`${STRING.source}|${/(\/\/|#).*|[\w$./*@-]+|[[\](){}]/.source}`, "g");

const isConstant = (name: string): boolean => name === name.toUpperCase();
const isListName = (name: string): boolean =>
  LIST_WORD.test(
    name
      .replace(/([a-z])([A-Z])/g, "$1_$2")
      .replaceAll("-", "_")
      .toLowerCase(),
  );

/** Finds the entries of allow and ignore lists: whole files, and lists with such a name in code or settings. */
export function findListEntries({ path, text, lines }: SourceFile): Match[] {
  const name = posix.basename(path);
  const language = languageOf(path, text);
  if (ORDINARY_FILE.test(name)) return [];
  const matches: Match[] = [];
  const add = (list: string, entry: string, at: number) =>
    matches.push({ path, line: at + 1, description: DESCRIPTION, keys: [`${list}\n${entry.replace(/["']|,$/g, "")}`] });
  if (!language && LIST_FILE.test(name)) {
    codeLines(lines).forEach((line, at) => {
      if (/[\w*]/.test(line)) add(name, line, at);
    });
    return matches;
  }
  if (!(language || /\.(json|jsonc|ya?ml|toml)$/.test(name)) || !HINT.test(text)) return [];

  const code = codeLines(lines, language);
  for (let at = 0; at < code.length; at++) {
    const line = code[at] ?? "";
    if (!HINT.test(line)) continue;
    const block = language ? undefined : /^["']?([\w-]+)["']?:$/.exec(line)?.[1];
    if (block && isListName(block)) {
      while (/^(- |$)/.test(code[at + 1] ?? "end")) if (code[++at]) add(block, code[at] ?? "", at);
      continue;
    }
    const starts = [...line.matchAll(LIST_START)].filter((start) => opensList(start, language));
    const start = [...starts, ...line.matchAll(LIST_GROWTH)].find(([, named = ""]) => isListName(named));
    const list = start?.[1];
    if (!start || !list) continue;
    const inString = ({ index, 0: string }: RegExpExecArray) =>
      index < start.index && start.index + start[0].length <= index + string.length;
    if ([...line.matchAll(STRING)].some(inString)) continue;
    // A variable that is filled from other variables is program logic, not a list that someone maintains.
    const isEntry = (token: string) => !language || isConstant(list) || /^["']/.test(token);
    // In a settings file a name such as "ignore" recurs, so an entry belongs to its file.
    const owner = language ? list : `${name} ${list}`;
    let depth = 1;
    let rest = line.slice(start.index + start[0].length);
    for (; depth > 0 && at < code.length; rest = depth > 0 ? (code[++at] ?? "") : "") {
      for (const [token, comment] of rest.matchAll(ENTRY)) {
        if ("[({".includes(token)) depth++;
        else if ("])}".includes(token)) depth--;
        else if (!comment && isEntry(token)) add(owner, token, at);
        if (depth === 0) break;
      }
    }
  }
  return matches;
}

/** `allowed = new Set([` opens a list; `allowed = isAllowed(` does not. */
function opensList([whole, name = ""]: RegExpMatchArray, language?: Language): boolean {
  const constructorText = whole
    .slice((whole.includes("=") ? whole.lastIndexOf("=") : whole.indexOf(":")) + 1, -1)
    .trim();
  // These brackets more often hold a condition, parameters or a record.
  const ambiguous = constructorText === "" && (whole.endsWith("(") || (whole.endsWith("{") && language === "js"));
  return CONTAINER.test(constructorText) && (!ambiguous || isConstant(name));
}

import { join } from "node:path";
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { messageOf, UserError } from "../common/errors.ts";
import { readTextFile } from "../common/text-file.ts";
import { type AddConfigProblem, CONFIG_FILE, type Config, resolveConfig } from "./config.ts";
import { explainIssue } from "./explain.ts";
import { configSchema } from "./schema.ts";
import { findYamlPitfalls } from "./yaml-pitfalls.ts";

const PROBLEMS_SHOWN = 20;
const QUOTE_IT =
  'Check the indent, and put single quotes around a value that holds ": " or starts with * ! @ or a quote.';
const SYNTAX_MESSAGES: Record<string, string> = {
  TAB_AS_INDENT: "This line is indented with a tab. Use spaces.",
  MULTIPLE_DOCS: "A second document starts here. Remove the line.",
};
/** When the file does not parse, these are more likely the cause than the error that the parser gives. */
const LIKELY_CAUSES: [RegExp, string][] = [
  [/^<{7} /m, "This is a merge conflict. Keep one side, and remove the markers."],
  [/^```/m, "This is a Markdown code fence. Remove it."],
  [/^[ \w-]+(:[\u00a0\u3000]|：)/m, "The colon or the space after this key is not a plain one. Type them again."],
];

export function loadConfig(checkout: string): Config {
  const text = readTextFile(join(checkout, CONFIG_FILE), { megabytes: 1, what: "a config" });
  if (text === undefined) throw new UserError(`There is no ${CONFIG_FILE} in ${checkout}. Run: nightmill init`);
  const config = parseConfig(text);
  for (const agent of Object.values(config.agents)) agent.checkout = checkout;
  return config;
}

export function parseConfig(saved: string): Config {
  // UTF-16 without a byte-order mark decodes as UTF-8, with a zero after each letter.
  if (saved.includes("\0")) throw new UserError(`${CONFIG_FILE} is not UTF-8 text. Save it as UTF-8.`);
  const text = saved.replace(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  // The parser's own search for repeated keys takes quadratic time.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, uniqueKeys: false });
  const locate = (offset: number) => `${CONFIG_FILE}:${lineCounter.linePos(offset).line}`;
  const syntaxProblem = findSyntaxProblem(document, text);
  if (syntaxProblem) throw new UserError(`${locate(syntaxProblem.offset)}: ${syntaxProblem.message}`);

  const problems: string[] = [];
  const addProblem: AddConfigProblem = (path, message) => {
    if (problems.length < PROBLEMS_SHOWN)
      problems.push(`${locate(offsetOf(document, path))}: ${path.join(".") || "the file"} ${message}`);
  };
  findYamlPitfalls(document, text, addProblem);
  if (problems.length > 0) throw new UserError(problems.join("\n"));
  const parsed = configSchema.safeParse(toPlainValues(document), { reportInput: true });
  for (const issue of parsed.error?.issues ?? []) explainIssue(issue, addProblem);
  const config = parsed.data && resolveConfig(parsed.data, addProblem);
  if (!config || problems.length > 0) throw new UserError(problems.join("\n"));
  return config;
}

function findSyntaxProblem(document: Document, text: string): { offset: number; message: string } | undefined {
  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    const [pattern, message] = LIKELY_CAUSES.find(([one]) => one.test(text)) ?? [];
    if (pattern && message) return { offset: text.search(pattern), message };
    return { offset: error.pos[0], message: SYNTAX_MESSAGES[error.code] ?? `${error.message}. ${QUOTE_IT}` };
  }

  let problem: ReturnType<typeof findSyntaxProblem>;
  const anchors = new Set<string | undefined>();
  visit(document, {
    Value: (_, { anchor }) => void anchors.add(anchor),
    Alias(_, { source, range }) {
      if (!anchors.has(source))
        problem ??= { offset: range?.[0] ?? 0, message: `Quote what starts with *: "*${source}"` };
    },
    Map(_, { items, anchor }) {
      anchors.add(anchor);
      const seen = new Set<string>();
      for (const { source = "", range } of items.map(({ key }) => key).filter(isScalar)) {
        if (seen.has(source)) problem ??= { offset: range?.[0] ?? 0, message: `${source} is given twice. Keep one.` };
        seen.add(source);
      }
    },
  });
  return problem;
}

function toPlainValues(document: Document): unknown {
  try {
    // A key left without a value, as when its entries are commented out, takes its default.
    return document.toJS({ reviver: (_, value) => (value === null ? undefined : value) }) ?? {};
  } catch (error) {
    throw new UserError(`${CONFIG_FILE}: ${messageOf(error)}. Write the values out, without aliases.`);
  }
}

/** The offset in the file of the key at this path or, if it is missing, of its nearest parent. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const key of path) {
    const pair = isMap(node)
      ? node.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
      : undefined;
    node = isSeq(node) ? node.items[Number(key)] : pair?.value;
    const written = pair?.key ?? node;
    if (isNode(written) && written.range) offset = written.range[0];
  }
  return offset;
}

// A summary is made from what a parser returns, so each of these throws if it would drop any of the text.

export type Fields = Record<string, unknown>;

const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;
const TRAILING_COMMA = new RegExp(`(${JSON_STRING.source})|,(?=\\s*[}\\]])`, "g");
const OPENING_COMMENTS = /^(?:(?:#.*)?\r?\n)*/;

export function refuse(what: string): never {
  throw new SyntaxError(`The lockfile has ${what}`);
}

export const asFields = (value: unknown = {}): Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Fields) : refuse("no table here");

export const asList = (value: unknown = []): unknown[] => (Array.isArray(value) ? value : refuse("no list here"));

export const asText = (value: unknown = ""): string => (typeof value === "string" ? value : refuse("no string here"));

/** Package managers open a lockfile with comments, and write none further down. */
export function splitComments(text: string): { comments: string[]; body: string } {
  const opening = OPENING_COMMENTS.exec(text)?.[0] ?? "";
  return { comments: opening.split(/\r?\n/).filter(Boolean), body: text.slice(opening.length) };
}

/** It allows the trailing commas that Bun writes. */
export function parseJson(text: string): Fields {
  const document = JSON.parse(text.replace(TRAILING_COMMA, "$1"));
  const countStrings = (json: string) => json.match(JSON_STRING)?.length;
  return countStrings(text) === countStrings(JSON.stringify(document)) ? asFields(document) : refuse("a repeated key");
}

export async function parseToml(text: string): Promise<Fields> {
  const document = (await import("smol-toml")).parse(text);
  const countSigns = (source: string) => source.match(/#|\\(x|u00|U000000)23/g)?.length;
  return countSigns(text) === countSigns(JSON.stringify(document)) ? document : refuse("a comment");
}

export async function parseYaml(text: string): Promise<Fields> {
  const { CST, Lexer, parseDocument, visit } = await import("yaml");
  let isScalar = false;
  for (const token of new Lexer().lex(text)) {
    if (!isScalar && /^[#&*!%]/.test(token)) refuse("a comment, an anchor, a tag or a directive");
    isScalar = token === CST.SCALAR;
  }
  // The parser's own check for repeated keys takes quadratic time.
  const document = parseDocument(text, { schema: "failsafe", stringKeys: true, uniqueKeys: false });
  if (document.errors.length > 0) refuse("a syntax error");
  visit(document, {
    Map(_, { items }) {
      if (new Set(items.map(({ key }) => String(key))).size < items.length) refuse("a repeated key");
    },
  });
  return asFields(document.toJS());
}

import { fields, text } from "./job.ts";

/** Gives the value of a name such as `matrix.os` or `$CI_COMMIT_TAG`, or undefined if only CI knows it. */
export type Lookup = (name: string) => unknown;

const TOKEN = /'(?:[^']|'')*'|"[^"]*"|\/(?:\\.|[^/])*\/i?|&&|\|\||[=!][=~]|\$\{\w+\}|[\w$.*-]+|\S/g;
const LITERALS: Record<string, unknown> = { true: true, false: false, null: null };
const lower = (value: unknown) => text(value).toLowerCase();

const FUNCTIONS: Record<string, (...args: unknown[]) => unknown> = {
  always: () => true,
  success: () => true,
  failure: () => false,
  cancelled: () => false,
  contains: (all, one) => (Array.isArray(all) ? all.map(lower) : lower(all)).includes(lower(one)),
  startswith: (all, start) => lower(all).startsWith(lower(start)),
  endswith: (all, end) => lower(all).endsWith(lower(end)),
  format: (form, ...args) => text(form).replace(/\{(\d+)\}/g, (_, at) => text(args[at])),
  fromjson: (json) => JSON.parse(text(json)),
};

/** The value of a GitHub expression or a GitLab rule. Undefined if it depends on something unknown. */
export function evaluate(source: string, lookup: Lookup): unknown {
  const tokens: string[] = source.match(TOKEN) ?? [];
  const take = (token: string) => tokens[0] === token && tokens.shift();

  const operand = (): unknown => {
    let token = tokens.shift();
    if (token === undefined) throw new SyntaxError(source);
    if (token === "!") return [operand()].map((value) => (value === undefined ? undefined : !value))[0];
    if (token === "(") return [either(), take(")")][0];
    if (/^['"]/.test(token)) return token.slice(1, -1).replaceAll("''", "'");
    if (token.startsWith("/")) return toRegExp(token);
    if (/^\d/.test(token)) return Number(token);
    if (Object.hasOwn(LITERALS, token)) return LITERALS[token];
    if (take("(")) {
      const args: unknown[] = [];
      for (; !take(")"); take(",")) args.push(either());
      return args.includes(undefined) ? undefined : FUNCTIONS[token.toLowerCase()]?.(...args);
    }
    for (; take("["); take("]")) token += `.${text(either())}`;
    return lookup(token);
  };
  const comparison = (): unknown => {
    const left = operand();
    const operator = ["==", "!=", "=~", "!~"].find(take);
    if (!operator) return left;
    const right = operand();
    if (left === undefined || right === undefined) return undefined;
    const isMatch = right instanceof RegExp ? right.test(text(left)) : lower(left) === lower(right);
    return isMatch === operator.startsWith("=");
  };
  const both = (): unknown => {
    const left = comparison();
    if (!take("&&")) return left;
    const right = both();
    if (left === undefined) return right === undefined || right ? undefined : false;
    return left && right;
  };
  const either = (): unknown => {
    const left = both();
    if (!take("||")) return left;
    const right = either();
    if (left === undefined) return right === true ? true : undefined;
    return left || right;
  };

  try {
    const value = either();
    return tokens.length === 0 ? value : undefined;
  } catch {
    return undefined;
  }
}

export const toRegExp = (literal: string): RegExp =>
  new RegExp(literal.slice(1, literal.lastIndexOf("/")), literal.endsWith("i") ? "i" : "");

export const EXPRESSION = /\$\{\{(.*?)\}\}/gs;

/** Fills in each `${{ … }}` whose value is known, and leaves the others as they are. */
export function interpolate(value: unknown, lookup: Lookup): string {
  return text(value).replace(EXPRESSION, (whole, source) => {
    const result = evaluate(source, lookup);
    return result === undefined ? whole : text(result);
  });
}

/** As `interpolate`, but a value that is one expression keeps its type. */
export function resolveValue(value: unknown, lookup: Lookup): unknown {
  if (typeof value !== "string") return value;
  const [, source] = /^\s*\$\{\{((?:(?!\}\}).)*)\}\}\s*$/s.exec(value) ?? [];
  return source === undefined ? interpolate(value, lookup) : (evaluate(source, lookup) ?? value);
}

export const valueAt = (root: unknown, path: string[]): unknown =>
  path.reduce((value, key) => fields(value)[key], root);

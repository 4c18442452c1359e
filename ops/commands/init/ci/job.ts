import { parse } from "yaml";

/** A job that CI runs on a push or a pull request, in the same shape for every CI system. */
export interface Job {
  file: string;
  name: string;
  /** Values are shell words, already quoted. */
  env: Record<string, string>;
  steps: Step[];
  services: Container[];
  /** Programs that CI installs for the job, which its scripts may call unseen. */
  toolchains: string[];
}

export interface Step {
  /** Steps that hold the same object run in one shell, so `cd` and `export` carry over. */
  shell: { folder: string; env: Record<string, string>; pipefail: boolean };
  run: string;
  problem?: Problem;
}

/** Why something cannot run here, and how much of the job goes with it. */
export interface Problem {
  reason: string;
  drops: "command" | "step" | "rest" | "job";
}

export interface Container {
  image: string;
  /** The names by which the job reaches it. */
  hosts: string[];
  env: Record<string, string>;
  port?: string;
}

export interface LeftOut {
  file: string;
  job?: string;
  /** A command, action, variable or service. Absent when the whole job or file is left out. */
  what?: string;
  reason: string;
}

export type Fields = Record<string, unknown>;

// CI files allow a scalar, a list or a map in most places, and one odd value must not stop `init`.
export const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);
export const fields = (value: unknown): Fields => (isFields(value) ? value : {});
export const list = (value: unknown): unknown[] => [value ?? []].flat(10);
export const text = (value: unknown): string => (typeof value === "object" ? "" : String(value ?? ""));
export const mapValues = <T>(value: unknown, change: (entry: unknown) => T): Record<string, T> =>
  Object.fromEntries(Object.entries(fields(value)).map(([key, entry]) => [key, change(entry)]));

/** Throws if the text is not YAML. GitLab's `!reference [a, b]` becomes `{ "!reference": [a, b] }`. */
export function parseYaml(source: string): Fields {
  const resolve = (path: { toJSON(): unknown }) => ({ "!reference": path.toJSON() });
  const customTags = [{ tag: "!reference", collection: "seq" as const, resolve }];
  return fields(parse(source, { merge: true, uniqueKeys: false, logLevel: "error", maxAliasCount: 5000, customTags }));
}

/** One shell word. shell-quote would put a backslash before every `:` and `@` of an address. */
export const quote = (value: string): string =>
  /^[\w@%+=:,./-]+$/.test(value) ? value : `'${value.replaceAll("'", `'\\''`)}'`;

/** One shell word, in which only the variables that `pattern` captures are expanded. */
export const quoteAround = (value: string, pattern: RegExp): string =>
  value
    .split(pattern)
    .map((part, at) => (at % 2 === 1 ? `"${part}"` : part && quote(part)))
    .join("") || "''";

import picomatch from "picomatch";
import { EXPRESSION, evaluate, type Lookup, valueAt } from "./expressions.ts";
import { type Fields, fields, isFields, list, text } from "./job.ts";

/** What an expression can see at one place in a workflow. */
export interface Context {
  event: string;
  branch: string;
  env: Record<string, string>;
  matrix: Fields;
  inputs: Fields;
  /** The folder of the composite action that is running. */
  action?: string;
}

/** The events by which a workflow checks ordinary changes. Tags, schedules and comments do not count. */
export function findEvents(on: unknown, branch: string): string[] {
  const triggers = isFields(on) ? on : Object.fromEntries(list(on).map((name) => [text(name), {}]));
  return ["pull_request", "push", "merge_group"].filter((event) => {
    if (!(event in triggers)) return false;
    const { types, branches, tags, "branches-ignore": ignored } = fields(triggers[event]);
    if (event !== "push") return !types || list(types).some((type) => /^(opened|synchronize|checks_)/.test(text(type)));
    if (!branches) return !tags || Boolean(ignored);
    const globs = list(branches).map(text);
    return globs.some((glob) => /^[^!]/.test(glob) && [branch, "main", "master"].some((name) => picomatch(glob)(name)));
  });
}

export function lookupIn({ event, branch, action, ...named }: Context): Lookup {
  const known: Fields = {
    "github.event_name": event,
    "github.ref": event === "push" ? `refs/heads/${branch}` : "refs/pull/1/merge",
    "github.ref_type": "branch",
    "github.actor": "nightmill",
    "github.event.pull_request.draft": false,
    "github.event.pull_request.head.repo.fork": false,
    "github.event.head_commit.message": "",
    "github.event.repository.default_branch": branch,
    "github.workspace": variable("GITHUB_WORKSPACE"),
    "github.action_path": action && `${variable("GITHUB_WORKSPACE")}/${action}`,
    "github.sha": variable("GITHUB_SHA"),
    "runner.temp": variable("RUNNER_TEMP"),
    "runner.os": "Linux",
  };
  return (name) => {
    const path = name.split(".");
    if (/^(matrix|inputs|env)\./.test(name)) {
      const value = valueAt(named, path) ?? (path[0] === "env" ? undefined : "");
      return text(value).includes("${{") ? undefined : value;
    }
    if (name.endsWith(".cache-hit") || name.startsWith("github.event.inputs.")) return "";
    return /^job\.services\.[^.]+\.ports\./.test(name) ? path.at(-1) : known[name];
  };
}

const variable = (name: string) => `\${${name}}`;
/** The variables that `lookupIn` leaves for the shell. */
export const LEFT_FOR_SHELL = /(\$\{(?:GITHUB_WORKSPACE|GITHUB_SHA|RUNNER_TEMP)\})/;

/** Conditions on these only spare CI some work, in a fork or when no relevant file changed. */
const SPARES_WORK = /^(needs\.|github\.repository|github\.event\.pull_request\.(head\.repo|user|labels|title))/;

/** Whether an `if` holds. Undefined if only CI can tell. */
export function holds(condition: unknown, context: Context): boolean | undefined {
  if (condition === undefined) return true;
  const lookup = lookupIn(context);
  const unknown: string[] = [];
  const value = evaluate(text(condition).replace(EXPRESSION, "$1"), (name) => {
    if (lookup(name) === undefined) unknown.push(name);
    return lookup(name);
  });
  if (value !== undefined) return Boolean(value);
  const isOptIn = /(^|[^!])contains\([^)]*(labels|title)/.test(text(condition));
  return (!isOptIn && unknown.length > 0 && unknown.every((name) => SPARES_WORK.test(name))) || undefined;
}

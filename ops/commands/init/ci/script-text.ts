import type { Role } from "./classify.ts";
import { type Container, quote, type Step } from "./job.ts";
import type { Statement } from "./statements.ts";

/** A statement of a job that is kept. */
export interface Piece extends Statement {
  role: Role;
  shell: Step["shell"];
  /** Where it runs, after any `cd` before it. */
  folder: string;
  isSetup: boolean;
  /** It sets a variable for the rest of the job, and not only for its own shell. */
  isJobWide?: boolean;
  starts?: Container[];
}

/** Variables of the CI host that have a meaning in a worktree too. */
export const HOST_VARIABLES: Record<string, string> = {
  GITHUB_WORKSPACE: '"$PWD"',
  CI_PROJECT_DIR: '"$PWD"',
  GITHUB_SHA: '"$(git rev-parse HEAD)"',
  CI_COMMIT_SHA: '"$(git rev-parse HEAD)"',
  RUNNER_TEMP: '"$(mktemp -d)"',
  RUNNER_OS: "Linux",
};

/** The daemon sets CI itself, and colour only clutters the logs. */
const UNWANTED = /^(CI|FORCE_COLOR|\w+_COLORS?|GIT_(DEPTH|STRATEGY|SUBMODULE_\w+))$|\W/;

/** The pieces as one `sh` command, which stops at the first failure as CI does. */
export function joinPieces(pieces: Piece[]): string {
  const groups: Piece[][] = [];
  for (const piece of pieces) {
    const last = groups.at(-1);
    if (last?.[0]?.shell === piece.shell) last.push(piece);
    else groups.push([piece]);
  }
  const parts = groups.flatMap((group, at) => {
    const own = group.slice(0, group.findLastIndex(({ role }) => role !== "state") + 1);
    const jobWide = group.filter(({ isJobWide }) => isJobWide).map(({ text }) => text);
    return [...(own[0] ? [joinShell(own, own[0].shell, at === groups.length - 1)] : []), ...jobWide];
  });
  return parts.join(" && ");
}

function joinShell(pieces: Piece[], { folder, env, pipefail }: Step["shell"], isLast: boolean): string {
  const texts = pieces.map(({ text }) => text);
  const isPlain = pieces.every((piece) => piece.isPlain);
  const body = isPlain ? texts : [`bash ${pipefail ? "-o pipefail " : ""}-ec ${quote(texts.join("\n"))}`];
  const moves = /^(\.\/?)?$/.test(folder) ? [] : [`cd ${quote(folder)}`];
  const start = [...exportsOf(env), ...moves];
  const line = [...start, ...body].join(" && ");
  const changesShell = start.length > 0 || (isPlain && pieces.some(({ role }) => role === "state"));
  return changesShell && !isLast ? `(${line})` : line;
}

function exportsOf(env: Record<string, string>): string[] {
  const wanted = Object.entries(env).filter(
    ([name, word]) => !UNWANTED.test(name) && !/\$\{?CI_(?!PROJECT_DIR)/.test(word),
  );
  return wanted.length > 0 ? [`export ${wanted.map(([name, word]) => `${name}=${word}`).join(" ")}`] : [];
}

/** Puts the variables in front of a command. Those of the host come first, since the others may use them. */
export function withVariables(command: string, env: Record<string, string>): string {
  const text = command + Object.values(env).join(" ");
  const used = Object.entries(HOST_VARIABLES).filter(([name]) => text.includes(name));
  return [...exportsOf(Object.fromEntries(used)), ...exportsOf(env), command].join("; ");
}

/** CI reaches a service by its name, and a gate reaches it on the loopback. */
export function toLoopback(command: string, containers: Container[]): string {
  const hosts = containers.flatMap(({ hosts }) => hosts).filter((host) => /^[\w-]+$/.test(host));
  if (hosts.length === 0) return command;
  const name = `(?:${hosts.join("|")})`;
  const inAddress = `(?<=@|://)${name}(?![\\w.-]|(:[^\\s/@]*)?@)`;
  const asValue = `(?<=(?:HOST|HOSTNAME|SERVER|ADDR|ADDRESS|host)=['"]?| -h ?| --host )${name}(?![\\w.-])`;
  return command.replace(new RegExp(`${inAddress}|${asValue}`, "g"), "127.0.0.1");
}

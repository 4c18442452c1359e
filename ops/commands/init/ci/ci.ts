import { posix } from "node:path";
import { messageOf } from "../../../../common/errors.ts";
import { runsTests } from "../commands.ts";
import type { Project } from "../project.ts";
import { NODE_INSTALL } from "./classify.ts";
import { readGithubJobs } from "./github.ts";
import { readGitlabJobs } from "./gitlab.ts";
import type { Job, LeftOut } from "./job.ts";
import { joinPieces, toLoopback, withVariables } from "./script-text.ts";
import { type Services, writeServices } from "./services.ts";
import { type Translation, translateJob } from "./translate.ts";

/** The project's CI, as far as this machine can run it. */
export interface Ci {
  files: string[];
  setup: string[];
  gates: Record<string, string>;
  services: Services;
  toolchains: string[];
  leftOut: LeftOut[];
  hasTests: boolean;
  /** CI runs tests that had to be left out. */
  dropsTests: boolean;
}

const IN_VENV = { VIRTUAL_ENV: '"$PWD/.venv"', PATH: '"$PWD/.venv/bin:$PATH"' };
/** Variables that change what an install does. */
const FOR_INSTALLS =
  /^(BUNDLE|PIP|UV|POETRY|NPM|YARN|PNPM|COMPOSER|MIX|GOPATH|GOFLAGS|CARGO_HOME|HUSKY)|SKIP_|_INSTALL/i;
const WHAT_CHARS_MAX = 70;

export function readCi(project: Project, branch: string, isAvailable: (program: string) => boolean): Ci {
  const leftOut: LeftOut[] = [];
  const jobs = [...readGithubJobs(project, branch, leftOut), ...readGitlabJobs(project, branch, leftOut)];
  const all = jobs.flatMap((job) => {
    try {
      return [translateJob(project, job, isAvailable)];
    } catch (error) {
      leftOut.push({ file: job.file, job: job.name, reason: `cannot be read: ${messageOf(error).split("\n")[0]}` });
      return [];
    }
  });
  const usable = all.filter(({ pieces }) => pieces.length > 0);
  const kept = usable.filter(
    (one, at) => !usable.some((other, otherAt) => covers(other, one) && (otherAt < at || !covers(one, other))),
  );
  const gates: Ci["gates"] = {};
  for (const one of kept) gates[nameGate(one.job, kept, gates)] = gateOf(one);
  const reasons = [...leftOut, ...all.flatMap((one) => one.leftOut)].map(shorten);
  return {
    files: [...new Set(kept.map(({ job }) => job.file))],
    setup: setupOf(kept),
    gates,
    services: writeServices(kept.flatMap(({ containers }) => containers)),
    toolchains: kept.flatMap(({ job }) => job.toolchains),
    leftOut: [...new Map(reasons.map((entry) => [JSON.stringify(entry), entry])).values()],
    hasTests: Object.values(gates).some((gate) => runsTests(project, gate)),
    dropsTests: all.some(({ dropsTests }) => dropsTests),
  };
}

/** Whether one job runs every check of another, with the same variables. */
function covers(one: Translation, other: Translation): boolean {
  const checks = ({ job, pieces }: Translation) =>
    pieces
      .filter(({ role }) => role === "check")
      .map(({ text, folder, shell }) => JSON.stringify([text, folder, job.env, shell.env]));
  return checks(other).every((check) => checks(one).includes(check));
}

function nameGate(job: Job, kept: Translation[], taken: Ci["gates"]): string {
  const isShared = kept.some((other) => other.job.name === job.name && other.job.file !== job.file);
  const written = isShared ? posix.parse(job.file).name : job.name;
  const stem =
    written
      .replace(/[^\w]+/g, "-")
      .replace(/^-|-$/g, "")
      .toLowerCase() || "ci";
  let name = stem;
  for (let count = 2; Object.hasOwn(taken, name); count++) name = `${stem}-${count}`;
  return name;
}

function gateOf({ job, pieces, containers, hasVenv }: Translation): string {
  const command = joinPieces(pieces.filter(({ role, isSetup }) => role !== "noise" && !isSetup));
  return toLoopback(withVariables(command, { ...job.env, ...(hasVenv ? IN_VENV : {}) }), containers);
}

/** Each install and preparation of the jobs, once. CI's pip installs into the host, and here it needs a venv. */
function setupOf(kept: Translation[]): string[] {
  const commands = new Map<string, string>();
  for (const { job, pieces, hasVenv, containers } of kept) {
    if (hasVenv) commands.set("venv", "python3 -m venv .venv");
    for (const [at, piece] of pieces.entries()) {
      if (!piece.isSetup) continue;
      const { text, folder, shell, role } = piece;
      const state = pieces.slice(0, at).filter((one) => one.role === "state" && (one.shell === shell || one.isJobWide));
      const body = joinPieces([...state, piece]);
      const isNeeded = (name: string) => body.includes(name) || (role === "install" && FOR_INSTALLS.test(name));
      const env = Object.fromEntries(Object.entries(job.env).filter(([name]) => isNeeded(name)));
      const line = withVariables(body, {
        ...env,
        ...(hasVenv && role === "install" && !NODE_INSTALL.test(text) ? IN_VENV : {}),
      });
      const key = `${folder} ${NODE_INSTALL.test(text) && !text.includes("--prefix") ? "node" : text}`;
      if (!commands.has(key)) commands.set(key, toLoopback(line === text ? text : `(${line})`, containers));
    }
  }
  return [...new Set(commands.values())];
}

function shorten({ what, reason, ...where }: LeftOut): LeftOut {
  const line = what?.trim().replace(/\s*\n\s*/g, "; ");
  const short = line && line.length > WHAT_CHARS_MAX ? `${line.slice(0, WHAT_CHARS_MAX)}…` : line;
  return { ...where, what: short, reason: reason.replace(/\s+/g, " ").trim() };
}

import { posix } from "node:path";
import { messageOf } from "../../../../common/errors.ts";
import type { Project } from "../project.ts";
import { scriptCommands } from "../recipes/node.ts";
import { translateAction } from "./actions.ts";
import { interpolate, resolveValue } from "./expressions.ts";
import { type Context, findEvents, holds, LEFT_FOR_SHELL, lookupIn } from "./github-context.ts";
import type { Container, Fields, Job, LeftOut, Problem, Step } from "./job.ts";
import { fields, list, mapValues, parseYaml, quoteAround, text } from "./job.ts";
import { chooseCombinations, isOtherSystem } from "./matrix.ts";

const WORKFLOW = /^\.github\/workflows\/[^/]+\.ya?ml$/;
const DEPTH_MAX = 5;
/** Credentials of remote caches and reports. The checks run without them. */
const OPTIONAL_SECRET = /^(TURBO|NX|CODECOV|COVERALLS|DEVELOCITY|GRADLE|SCCACHE)_/;
const SECRET = /\$\{\{[^}]*\b(secrets\.|github\.token)/;

interface Reader {
  project: Project;
  leftOut: LeftOut[];
  depth: number;
}

export function readGithubJobs(project: Project, branch: string, leftOut: LeftOut[]): Job[] {
  return project.files.flatMap((file) => {
    if (!WORKFLOW.test(file)) return [];
    try {
      const events = findEvents(parseYaml(project.read(file)).on, branch);
      const contexts = events.map((event) => ({ event, branch, env: {}, matrix: {}, inputs: {} }));
      return contexts.length > 0 ? readWorkflow(file, contexts, { project, leftOut, depth: 0 }) : [];
    } catch (error) {
      leftOut.push({ file, reason: `cannot be read: ${messageOf(error).split("\n")[0]}` });
      return [];
    }
  });
}

/** There is one context for each event, and a job is read in the first one in which it runs. */
function readWorkflow(file: string, contexts: Context[], reader: Reader): Job[] {
  const workflow = parseYaml(reader.project.read(file));
  const defaults = mapValues(fields(fields(workflow.on).workflow_call).inputs, (input) => fields(input).default);
  const scopes = contexts.map((context) => ({ ...context, inputs: { ...defaults, ...context.inputs } }));
  return Object.entries(mapValues(workflow.jobs, fields)).flatMap(([name, job]) => {
    const leave = (reason: string): Job[] => {
      reader.leftOut.push({ file, job: name, reason });
      return [];
    };
    const scope = scopes.find((context) => holds(job.if, context));
    if (!scope) return leave(`runs only if ${text(job.if)}`);
    if (job.environment) return leave("deploys, or needs the secrets of an environment");
    const resolveAll = (values: unknown, context: Context) =>
      mapValues(values, (value) => resolveValue(value, lookupIn(context)));
    const written = resolveValue(fields(job.strategy).matrix, lookupIn(scope));
    const axes = resolveAll(written, scope);
    if ([written, ...Object.values(axes)].some((axis) => typeof axis === "string")) {
      return leave("has a matrix that only CI can work out");
    }

    return chooseCombinations(axes).flatMap((matrix) => {
      const context = { ...scope, matrix };
      const fill = (value: unknown) => interpolate(value, lookupIn(context));
      if (isOtherSystem(list(job["runs-on"]).map(fill))) return leave("does not run on Linux");
      if (fill(job["continue-on-error"]) === "true") return leave("may fail without failing CI");
      const uses = text(job.uses);
      if (!uses) return [readJob({ file, name, workflow, job }, context, reader)];
      const inputs = resolveAll(job.with, context);
      if (uses.startsWith("./") && reader.project.has(uses.slice(2)) && reader.depth < DEPTH_MAX) {
        return readWorkflow(uses.slice(2), [{ ...scope, inputs }], { ...reader, depth: reader.depth + 1 });
      }
      // The workflow cannot be read, but a list of the project's scripts among its inputs says what it runs.
      const runs = Object.values(inputs).flatMap((input) => scriptCommands(reader.project, text(input)));
      const guess = runs.length > 0 ? "; the scripts that it is given are run instead" : "";
      leave(`calls ${uses.split("@")[0]}, which is in another repository${guess}`);
      const steps = runs.map((run) => ({ run }));
      return steps.length > 0 ? [readJob({ file, name, workflow: {}, job: { steps } }, context, reader)] : [];
    });
  });
}

function readJob(
  source: { file: string; name: string; workflow: Fields; job: Fields },
  outer: Context,
  reader: Reader,
) {
  const { file, name, workflow, job } = source;
  const result: Job = { file, name, env: {}, steps: [], services: [], toolchains: [] };
  const fillAll = (values: unknown, at: Context) => mapValues(values, (value) => interpolate(value, lookupIn(at)));
  const shared = fillAll(workflow.env, outer);
  const own = fillAll({ ...fields(fields(job.container).env), ...fields(job.env) }, { ...outer, env: shared });
  const context = { ...outer, env: { ...shared, ...own } };
  const defaults = { ...fields(fields(workflow.defaults).run), ...fields(fields(job.defaults).run) };

  const toWords = (env: Record<string, string>) => {
    const entries = Object.entries(env).flatMap(([what, value]) => {
      if (!value.includes("${{")) return [[what, quoteAround(value, LEFT_FOR_SHELL)]];
      reader.leftOut.push({ file, what: `variable ${what}`, reason: "only CI knows its value" });
      return [];
    });
    return Object.fromEntries(entries);
  };
  const secretIn = (env: Record<string, string>) =>
    Object.keys(env).find((key) => SECRET.test(env[key] ?? "") && !OPTIONAL_SECRET.test(key));

  const readStep = (step: Fields, around: Context, depth: number): Step[] => {
    const inner = { ...around, env: { ...around.env, ...fillAll(step.env, around) } };
    const fill = (value: unknown) => interpolate(value, lookupIn(inner));
    const setting = (key: string) => fill(step[key] ?? (around.action || step.uses ? "" : defaults[key]));
    const uses = text(step.uses);
    const inputs = fillAll(step.with, inner);
    const action = uses && !uses.startsWith("./") ? translateAction(uses, inputs) : undefined;
    const runs = holds(step.if, inner);
    if (runs !== false && action?.needs) result.toolchains.push(action.needs);
    if (runs === false || (action && !action.run && !action.problem)) return [];

    const folder = setting("working-directory").replace(/^\$\{GITHUB_WORKSPACE\}\/?/, "");
    const shell = { folder, env: {}, pipefail: setting("shell") === "bash" };
    const run = action?.run ?? (uses.split("@")[0] || fill(step.run));
    const refuse = (reason: string, drops: Problem["drops"] = "step") => [{ shell, run, problem: { reason, drops } }];
    if (action?.problem) return refuse(action.problem.reason, runs ? action.problem.drops : "step");
    if (!runs) return refuse(`runs only if ${text(step.if)}`);
    if (fill(step["continue-on-error"]) === "true") return refuse("may fail without failing CI");
    if (uses && !action) {
      const home = posix.normalize(uses);
      const [yml, yaml] = ["yml", "yaml"].map((end) => reader.project.read(posix.join(home, `action.${end}`)));
      const local = parseYaml(yml || yaml || "");
      const { steps } = fields(local.runs);
      if (!steps || depth >= DEPTH_MAX) return refuse("is an action, which only GitHub can run");
      const fallbacks = mapValues(local.inputs, (input) => fill(fields(input).default));
      const called = { ...inner, inputs: { ...fallbacks, ...inputs }, action: home };
      return list(steps).flatMap((one) => readStep(fields(one), called, depth + 1));
    }
    const added = Object.fromEntries(Object.entries(inner.env).filter(([key, value]) => context.env[key] !== value));
    const unknown = Object.keys(inner.env).filter((key) => inner.env[key]?.includes("${{"));
    const needed = unknown.find((key) => run.includes(`$${key}`) || run.includes(`\${${key}`));
    // A token for a whole job or workflow is rarely meant for its checks, and one for a step is.
    const secret = secretIn(added) ?? secretIn({ ...own, GITHUB_TOKEN: "", GH_TOKEN: "" });
    if (secret || SECRET.test(run)) return refuse(secret ? `needs the secret ${secret}` : "needs a secret");
    const expression = needed ?? /\$\{\{.*?\}\}/s.exec(run + folder)?.[0];
    if (expression) return refuse(`only CI knows the value of ${expression}`);
    if (!/^(bash|sh|$)/.test(setting("shell"))) return refuse(`is written for ${setting("shell")}`);
    return [{ shell: { ...shell, env: toWords(added) }, run }];
  };

  result.env = toWords(context.env);
  result.steps = list(job.steps).flatMap((step) => readStep(fields(step), context, 0));
  result.services = Object.entries(fields(job.services)).flatMap(([host, service]): Container[] => {
    const { image = service, env, ports } = fields(service);
    const fill = (value: unknown) => interpolate(value, lookupIn(context));
    const port = job.container ? undefined : /(\d+):\d+(\/tcp)?$/.exec(fill(list(ports)[0]))?.[1];
    return fill(image) ? [{ image: fill(image), hosts: [host], env: fillAll(env, context), port }] : [];
  });
  return result;
}

import picomatch from "picomatch";
import { messageOf } from "../../../../common/errors.ts";
import type { Project } from "../project.ts";
import { evaluate, toRegExp, valueAt } from "./expressions.ts";
import type { Container, Fields, Job, LeftOut } from "./job.ts";
import { fields, isFields, list, mapValues, parseYaml, quoteAround, text } from "./job.ts";
import { chooseCombinations, isOtherSystem } from "./matrix.ts";

const FILE = ".gitlab-ci.yml";
const DEPTH_MAX = 10;
const VARIABLE = /(\$\w+|\$\{\w+\})/;

export function readGitlabJobs(project: Project, branch: string, leftOut: LeftOut[]): Job[] {
  try {
    const root = readWithIncludes(project, FILE, leftOut, new Set());
    return Object.keys(root).flatMap((name) => (name.startsWith(".") ? [] : readJob(root, name, branch, leftOut)));
  } catch (error) {
    leftOut.push({ file: FILE, reason: `cannot be read: ${messageOf(error).split("\n")[0]}` });
    return [];
  }
}

function readWithIncludes(project: Project, file: string, leftOut: LeftOut[], seen: Set<string>): Fields {
  if (seen.has(file)) return {};
  seen.add(file);
  const { include, ...own } = parseYaml(project.read(file));
  const included = list(include).flatMap((entry) => {
    const path = text(fields(entry).local ?? entry).replace(/^\.?\//, "");
    const files = path ? project.files.filter((name) => picomatch.isMatch(name, path, { dot: true })) : [];
    const what = `include ${path || Object.values(fields(entry)).map(text).join(" ")}`;
    if (files.length === 0) leftOut.push({ file, what, reason: "is not in this repository" });
    return files.map((name) => readWithIncludes(project, name, leftOut, seen));
  });
  return [...included, own].reduce(merge, {});
}

/** Maps are merged at every depth, and lists are replaced. */
function merge(base: Fields, over: Fields): Fields {
  const merged = { ...base };
  for (const [key, value] of Object.entries(over)) {
    merged[key] = isFields(value) ? merge(fields(base[key]), value) : value;
  }
  return merged;
}

function extend(root: Fields, name: string, depth = 0): Fields {
  if (depth > DEPTH_MAX) throw new Error(`${name} extends itself`);
  const job = fields(root[name]);
  return [...list(job.extends).map((parent) => extend(root, text(parent), depth + 1)), job].reduce(merge, {});
}

/** A list with each `!reference` replaced by what it names. */
function flatten(root: Fields, value: unknown, depth = 0): unknown[] {
  return list(value).flatMap((entry) => {
    const [name, ...path] = list(fields(entry)["!reference"]).map(text);
    return name && depth < DEPTH_MAX ? flatten(root, valueAt(extend(root, name), path), depth + 1) : [entry];
  });
}

function readJob(root: Fields, name: string, branch: string, leftOut: LeftOut[]): Job[] {
  const own = extend(root, name);
  if (name === "variables" || !(own.script ?? own.trigger ?? own.extends)) return [];
  const { default: inheritsDefault, variables: inheritsVariables } = fields(own.inherit);
  const defaults = { before_script: root.before_script, services: root.services, ...fields(root.default) };
  const job: Fields = { ...(inheritsDefault === false ? {} : defaults), ...own };
  const toTexts = (values: unknown) => mapValues(values, (value) => text(fields(value).value ?? value));
  const variables = { ...toTexts(inheritsVariables === false ? {} : root.variables), ...toTexts(job.variables) };
  const rule = findRule(job, flatten(root, job.rules), variables, branch);
  const { when, allow_failure: mayFail } = { ...job, ...rule };
  const reasons: [unknown, string][] = [
    [!job.script || list(job.extends).some((parent) => !root[text(parent)]), "is defined outside this repository"],
    [!rule || /manual|never|on_failure/.test(text(when)), "does not run by itself on a push or merge request"],
    [job.environment ?? job.release ?? (name === "pages" || job.stage === "deploy"), "publishes or deploys"],
    [job.secrets ?? job.id_tokens, "needs a secret"],
    [mayFail === true, "may fail without failing CI"],
    [isOtherSystem(job.tags), "does not run on Linux"],
  ];
  const reason = reasons.find(([applies]) => applies)?.[1];
  if (reason) {
    leftOut.push({ file: FILE, job: name, reason });
    return [];
  }

  const include = list(fields(job.parallel).matrix).flatMap((axes) => chooseCombinations(fields(axes)));
  return chooseCombinations({ include }).map((matrix) => {
    const env = { ...variables, ...toTexts(rule?.variables), ...toTexts(matrix) };
    const expand = (value: string) => value.replace(/\$\{?(\w+)\}?/g, (whole, key) => env[key] ?? whole);
    const services = flatten(root, job.services).map((service): Container => {
      const { name = service, alias, variables } = fields(service);
      const image = expand(text(name));
      const hosts = [...text(alias).split(/[, ]+/), image.replace(/:[^/]*$/, "").replaceAll("/", "-")].filter(Boolean);
      return { image, hosts, env: mapValues({ ...env, ...toTexts(variables) }, (value) => expand(text(value))) };
    });
    const shell = { folder: "", env: {}, pipefail: true };
    const lines = [...artifactScripts(root, job), job.before_script, job.script].flatMap((all) => flatten(root, all));
    const steps = lines.map((line) => ({ shell, run: text(line) }));
    const words = mapValues(env, (value) => quoteAround(expand(text(value)), VARIABLE));
    return { file: FILE, name, env: words, steps, services, toolchains: [] };
  });
}

/** A gate runs alone, so it must make the files that its job gets from the jobs that it names. */
function artifactScripts(root: Fields, job: Fields): unknown[] {
  const needs = list(job.dependencies ?? job.needs).filter((need) => fields(need).artifacts !== false);
  const makers = needs.map((need) => extend(root, text(fields(need).job ?? need)));
  return makers.filter(({ artifacts }) => fields(artifacts).paths).map(({ script }) => script);
}

/** The rule by which a job runs for a merge request or a push to the branch. Undefined if it runs for neither. */
function findRule(job: Fields, rules: unknown[], variables: Fields, branch: string): Fields | undefined {
  const pipelines = [
    { CI_PIPELINE_SOURCE: "merge_request_event", CI_MERGE_REQUEST_IID: "1", CI_MERGE_REQUEST_ID: "1" },
    { CI_PIPELINE_SOURCE: "push", CI_COMMIT_BRANCH: branch, CI_COMMIT_REF_NAME: branch },
  ];
  for (const pipeline of pipelines) {
    const known: Fields = { ...variables, CI_DEFAULT_BRANCH: branch, ...pipeline };
    const isTrue = (rule: unknown) => evaluate(text(rule), (name) => known[name.replace(/[${}]/g, "")] ?? null);
    const refs = pipeline.CI_COMMIT_BRANCH ? ["branches", "pushes", branch] : ["merge_requests"];
    const isRef = (ref: string) => refs.includes(ref) || (ref.startsWith("/") && toRegExp(ref).test(branch));
    const matches = (filter: unknown) => {
      const { refs: names, variables: conditions } = isFields(filter) ? filter : { refs: filter, variables: undefined };
      return [names && list(names).map(text).some(isRef), conditions && list(conditions).some(isTrue)];
    };
    if (matches(job.only).includes(false) || matches(job.except).includes(true)) continue;
    const rule = rules.length > 0 ? rules.map(fields).find((one) => !one.if || isTrue(one.if)) : {};
    if (rule && rule.when !== "never") return rule;
  }
  return undefined;
}

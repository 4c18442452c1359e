import { stringify } from "yaml";
import { readProject } from "../../../../ops/commands/init/project.ts";
import { git, scratchFolder, writeFiles } from "../../../support/scratch.ts";

export function project(files, untracked = {}) {
  const folder = scratchFolder();
  git(folder, "init");
  writeFiles(folder, files);
  git(folder, "add", "-A");
  writeFiles(folder, untracked);
  return readProject(folder);
}

export const node = (scripts, more = {}) => ({ "package.json": JSON.stringify({ scripts, ...more }) });

/** A GitHub workflow. A step that is a string is a `run` step. */
export function workflow(jobs, more = {}, name = "ci") {
  const toStep = (step) => (typeof step === "string" ? { run: step } : step);
  const entries = Object.entries(jobs).map(([id, job]) => [id, { ...job, steps: job.steps?.map(toStep) }]);
  const text = stringify({ on: ["pull_request"], ...more, jobs: Object.fromEntries(entries) });
  return { [`.github/workflows/${name}.yml`]: text };
}

/** A GitHub expression. */
export const expression = (source) => `\${{ ${source} }}`;

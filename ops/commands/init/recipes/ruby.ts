import type { Project, Recipe } from "../project.ts";

/** Into the worktree, since the sandbox cannot write to the system's gems. */
export const BUNDLE_INSTALL = "bundle config set --local path vendor/bundle && bundle install";

export function bundlerRecipe(project: Project): Recipe | undefined {
  if (!project.has("Gemfile")) return undefined;
  const hasFile = (pattern: RegExp) => project.files.some((file) => pattern.test(file));
  const gates: Recipe["gates"] = {};
  if (hasFile(/^spec\/.*_spec\.rb$/)) gates.test = "bundle exec rspec";
  else if (hasFile(/^test\/.*\.rb$/) && project.has("bin/rails")) gates.test = "bin/rails test";
  else if (hasFile(/^test\/.*\.rb$/) && project.has("Rakefile")) gates.test = "bundle exec rake test";
  const declared = project.readAll(/^(Gemfile(\.lock)?|[^/]+\.gemspec)$/);
  if (project.has(".rubocop.yml") && declared.includes("rubocop")) gates.lint = "bundle exec rubocop";
  // A Gemfile with no checks is usually that of a documentation site.
  return Object.keys(gates).length > 0 ? { toolchain: "bundle", setup: BUNDLE_INSTALL, gates } : undefined;
}

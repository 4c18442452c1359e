import { submoduleSetupCommand } from "../../../health/submodules.ts";
import type { Project, Recipe } from "../project.ts";

/** Only public ones: the sandbox hides credentials, and a worktree has no remote for a relative address. */
export function submoduleRecipes(project: Project): Recipe[] {
  const sections = project.read(".gitmodules").split(/^\[submodule/m);
  const paths = sections.flatMap((section) =>
    /^\s*url\s*=\s*(https?|git):/m.test(section) ? (/^\s*path\s*=\s*(.*\S)/m.exec(section)?.[1] ?? []) : [],
  );
  // A section can outlive its submodule, and the command removes what it names.
  const fetchable = paths.filter(project.has);
  return fetchable.length > 0 ? [{ toolchain: "git", setup: submoduleSetupCommand(fetchable), gates: {} }] : [];
}

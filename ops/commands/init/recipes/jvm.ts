import type { Project, Recipe } from "../project.ts";

/** A project with both Maven and Gradle builds the same code twice, so one is enough. */
export function jvmRecipe(project: Project): Recipe | undefined {
  if (project.has("pom.xml")) {
    return { toolchain: "maven", gates: { test: `${project.has("mvnw") ? "./mvnw" : "mvn"} -B verify` } };
  }
  if (!project.files.some((file) => /^(build|settings)\.gradle(\.kts)?$/.test(file))) return undefined;
  return {
    toolchain: "gradle",
    gates: { test: `${project.has("gradlew") ? "./gradlew" : "gradle"} --no-daemon check` },
  };
}

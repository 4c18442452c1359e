import { spawnSync } from "node:child_process";
import { dirname } from "node:path";

/** The folder that holds the program itself, since a version manager's shim needs the real HOME. */
function findFolder(program, manager) {
  const script = `${manager} which ${program} 2>/dev/null || command -v ${program}`;
  const { status, stdout } = spawnSync("sh", ["-c", script], { encoding: "utf8" });
  if (status === 0) return dirname(stdout.trim());
  if (process.env.CI) throw new Error(`${program} is needed for these tests`);
  process.stderr.write(`Skipping the tests that need ${program}.\n`);
  return undefined;
}

export const findPytest = () => findFolder("pytest", "pyenv");
export const findCargo = () => findFolder("cargo", "rustup");

import { dirname } from "node:path/posix";
import { parse } from "smol-toml";
import * as z from "zod";
import { messageOf, UserError } from "../../../../common/errors.ts";
import type { Project, Recipe } from "../project.ts";

const names = z
  .record(z.string(), z.unknown())
  .transform((table) => Object.keys(table))
  .catch([]);
const pyprojectSchema = z.object({
  project: z.object({ "optional-dependencies": names }).optional(),
  "dependency-groups": names,
  "build-system": z.unknown().optional(),
  tool: names,
});
type Pyproject = z.output<typeof pyprojectSchema>;

const DEVELOPMENT_GROUP = /^(dev|develop|development|tests?|testing|lint|typing)$/;
const REQUIREMENTS = /^((dev|tests?)[-_])?requirements([-_/](base|dev|tests?))?\.txt$/;
const DECLARATIONS = /^(pyproject\.toml|setup\.(py|cfg))$/;
const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test|tests)\.py$/;

interface Environment {
  toolchain: string;
  setup?: string;
  python: string;
}

export function pythonRecipe(project: Project): Recipe | undefined {
  const tests = project.files.filter((file) => TEST_FILE.test(file));
  const declared = project.readAll(DECLARATIONS) + project.readAll(REQUIREMENTS);
  if (!declared && !tests.some((file) => /^(tests?\/)?[^/]+$/.test(file))) return undefined;
  const pyproject = readPyproject(project);
  const dependsOn = (name: string) => new RegExp(`(^|["'\\s])${name}(?![\\w.])`, "m").test(declared);
  const samples = tests.slice(0, 50).map(project.read);
  const isDjango = project.has("manage.py") && !dependsOn("pytest");
  const isUnittest = samples.every((text) => /TestCase\b/.test(text) && !/\bpytest\b/.test(text));
  const usesPytest = tests.length > 0 && !isDjango && (dependsOn("pytest") || !isUnittest);
  const { toolchain, setup, python } = chooseEnvironment(project, pyproject, usesPytest && !dependsOn("pytest"));

  const gates: Recipe["gates"] = {};
  const [first] = tests;
  if (usesPytest) gates.test = `${python} -m pytest`;
  else if (isDjango) gates.test = `${python} manage.py test`;
  else if (first) {
    // Discovery enters only packages, and older Pythons exit 0 when it finds nothing.
    const isReached = dirname(first) === "." || project.has(`${first.split("/")[0]}/__init__.py`);
    const pattern = first.endsWith("_test.py") ? " -p '*_test.py'" : "";
    gates.test = `${python} -m unittest discover${isReached ? "" : ` -s ${dirname(first)}`}${pattern}`;
  }
  const uses = (tool: string, file: string) =>
    setup && dependsOn(tool) && (pyproject.tool.includes(tool) || project.has(file));
  if (uses("ruff", "ruff.toml")) gates.lint = `${python} -m ruff check`;
  if (uses("mypy", "mypy.ini")) gates.types = `${python} -m mypy .`;
  return { toolchain, setup, gates };
}

function chooseEnvironment(project: Project, pyproject: Pyproject, lacksPytest: boolean): Environment {
  const extras = pyproject.project?.["optional-dependencies"].filter((name) => DEVELOPMENT_GROUP.test(name)) ?? [];
  const groups = pyproject["dependency-groups"].filter((name) => DEVELOPMENT_GROUP.test(name));
  const flags = (flag: string, values: string[]) => values.map((value) => ` ${flag} ${value}`).join("");
  if (project.has("uv.lock") || pyproject.tool.includes("uv")) {
    const sync = `uv sync${project.has("uv.lock") ? " --locked" : ""}`;
    const members = /^\[tool\.uv\.workspace\]/m.test(project.read("pyproject.toml")) ? " --all-packages" : "";
    const parts = members + flags("--extra", extras) + flags("--group", groups);
    const setup = `${sync}${parts}${lacksPytest ? " && uv pip install pytest" : ""}`;
    return { toolchain: "uv", setup, python: "uv run --no-sync python" };
  }
  const python = ".venv/bin/python";
  if (project.has("poetry.lock")) {
    return { toolchain: "poetry", setup: "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install", python };
  }
  const requirements = project.files.filter((file) => REQUIREMENTS.test(file));
  const isPackage = pyproject.project || pyproject["build-system"] || project.has("setup.py");
  // Editable, so that gates see each candidate's sources and not those that `setup` saw.
  const itself = isPackage ? ` -e ${extras.length > 0 ? `'.[${extras}]'` : "."}` : "";
  const wanted = flags("-r", requirements) + itself + flags("--group", groups);
  if (!wanted) return { toolchain: "python", python: "python3" };
  const pip = `${python} -m pip install`;
  // `--group` came with pip 25.1.
  const steps = ["python3 -m venv .venv", ...(groups.length > 0 ? [`${pip} 'pip>=25.1'`] : [])];
  return { toolchain: "pip", setup: [...steps, `${pip}${wanted}${lacksPytest ? " pytest" : ""}`].join(" && "), python };
}

function readPyproject(project: Project): Pyproject {
  try {
    return pyprojectSchema.parse(parse(project.read("pyproject.toml")));
  } catch (error) {
    throw new UserError(
      `pyproject.toml cannot be read. Fix it, and run \`nightmill init\` again.\n${messageOf(error)}`,
    );
  }
}

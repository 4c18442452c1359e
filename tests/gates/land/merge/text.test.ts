import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { mergeChangelog } from "../../../../gates/land/merge/changelog.ts";
import { resolveText } from "../../../../gates/land/merge/text.ts";
import { Git } from "../../../../lanes/git/git.ts";
import { git, scratchFolder } from "../../../support/scratch.ts";

async function resolve(path, base, ours, theirs, driver) {
  const folder = scratchFolder();
  git(folder, "init", "--bare");
  return resolveText(new Git(folder), path, { base, ours, theirs }, driver);
}

/** The file is `frame` with each side's text in place of the `@@`. A result of `null` is a conflict. */
const cases = (path, table) =>
  test.each(table)("%s", async (_, frame, base, ours, theirs, merged) => {
    const fill = (text) => frame.replace("@@", () => text);
    const resolved = await resolve(path, fill(base), fill(ours), fill(theirs));
    expect(resolved?.text).toBe(merged === null ? undefined : fill(merged));
  });

describe("a changelog", () => {
  const LOG = "# Changes\n\n## Unreleased\n@@\n## 1.0\n\n### Added\n\n- first\n";
  cases("CHANGELOG.md", [
    ["entries at one place", LOG, "", "- a\n", "- b\n", "- a\n- b\n"],
    [
      "wrapped entries with a line in common",
      LOG,
      "",
      "- a\n  see docs\n",
      "- b\n  see docs\n",
      "- a\n  see docs\n- b\n  see docs\n",
    ],
    [
      "one new heading on both sides",
      LOG,
      "",
      "\n### Added\n\n- a\n",
      "\n### Added\n\n- b\n",
      "\n### Added\n\n- a\n- b\n",
    ],
    [
      "two new headings",
      LOG,
      "",
      "\n### Added\n\n- a\n",
      "\n### Fixed\n\n- b\n",
      "\n### Added\n\n- a\n\n### Fixed\n\n- b\n",
    ],
    ["an entry beside a new heading", LOG, "", "\n### Added\n\n- a\n", "\n- b\n", "\n- b\n\n### Added\n\n- a\n"],
    ["an entry beside an edited one", LOG, "- a\n", "- A\n", "- a\n- b\n", "- A\n- b\n"],
    ["an entry taken out beside a new one", LOG, "- a\n", "- a\n- b\n", "", "- b\n"],
    ["entries under one entry", LOG, "- deps\n", "- deps\n  - a\n", "- deps\n  - b\n", "- deps\n  - a\n  - b\n"],
    ["entries with blank lines between", LOG, "\n- a\n", "\n- a\n\n- b\n", "\n- a\n\n- c\n", "\n- a\n\n- b\n\n- c\n"],
    [
      "an entry after the branch made a release",
      LOG,
      "\n- a\n",
      "\n## 1.1\n\n- a\n",
      "\n- b\n- a\n",
      "\n- b\n\n## 1.1\n\n- a\n",
    ],
    ["a release after the branch got an entry", LOG, "\n- a\n", "\n- b\n- a\n", "\n## 1.1\n\n- a\n", null],
    [
      "a first unreleased entry beside a release",
      "# Changes\n@@## 1.0\n",
      "",
      "## 1.1\n- a\n",
      "## Unreleased\n- b\n",
      null,
    ],
    [
      "two spellings of the open section",
      "# Changes\n@@## 1.0\n",
      "",
      "## Unreleased\n- a\n",
      "## [Unreleased] (soon)\n- b\n",
      "## Unreleased\n- a\n- b\n",
    ],
    [
      "an entry after one with code",
      LOG,
      "",
      "- a\n\n  ```\n  a\n  ```\n",
      "- b\n",
      "- a\n\n  ```\n  a\n  ```\n\n- b\n",
    ],
    ["two releases", LOG, "", "\n## 1.1\n- a\n", "\n## 2.0\n- b\n", null],
    ["one entry edited twice", LOG, "- a\n", "- b\n", "- c\n", null],
    ["a heading renamed over a new entry", "# Changes\n@@", "## Next\n", "## 1.1\n", "## Next\n- b\n", null],
    ["plain lines", "one\n@@", "", "two\n", "three\n", "two\nthree\n"],
    ["no line break at the end", "- a@@", "", "\n- b", "\n- c", "\n- b\n- c"],
    ["Windows line ends", "# Log\r\n\r\n@@- a\r\n", "", "- b\r\n", "- c\r\n", "- b\r\n- c\r\n"],
    ["a file that both sides start", "@@", "", "# Log\n\n- a\n", "# Log\n\n- b\n", "# Log\n\n- a\n- b\n"],
  ]);
  cases("docs/CHANGES.rst", [
    [
      "underlined headings",
      "Changes\n=======\n\nNext\n----\n\n@@\n1.0\n---\n\n-   x\n",
      "-   a\n",
      "-   a\n-   b\n    c\n",
      "-   a\n-   d\n",
      "-   a\n-   b\n    c\n-   d\n",
    ],
  ]);
  cases("README.md", [["other prose is left to a builder", LOG, "", "- a\n", "- b\n", null]]);

  test("whatever its lines are, a side that changed nothing changes nothing", () => {
    const line = fc.constantFrom(
      "",
      " ",
      "# A",
      "## B",
      "### C",
      "- a",
      "  - b",
      "  c",
      "d",
      "===",
      "---",
      "```",
      "1. e",
    );
    const text = fc.array(line, { minLength: 1 }).map((lines) => `x\n${lines.join("\n")}\n`);
    fc.assert(
      fc.property(text, text, (base, changed) => {
        expect(mergeChangelog({ base, ours: changed, theirs: base }) ?? changed).toBe(changed);
        expect(mergeChangelog({ base, ours: base, theirs: changed }) ?? changed).toBe(changed);
      }),
      { seed: Number(process.env.SEED ?? 1), numRuns: 500 },
    );
  });
});

describe("a manifest", () => {
  const json = (value) => `${JSON.stringify({ name: "shop", ...value }, null, 2)}\n`;
  const needs = (dependencies) => json({ dependencies });
  const BY_HAND = '{\n  "files": ["lib"],\n  "dependencies": {\n@@\n  }\n}\n';
  cases("package.json", [
    [
      "new dependencies stay sorted",
      "@@",
      needs({ a: "1" }),
      needs({ a: "1", z: "1" }),
      needs({ a: "1", m: "1" }),
      needs({ a: "1", m: "1", z: "1" }),
    ],
    ["the first dependencies", "@@", json({}), needs({ b: "1" }), needs({ a: "1" }), needs({ a: "1", b: "1" })],
    [
      "neighbours upgraded",
      "@@",
      needs({ a: "1", b: "1" }),
      needs({ a: "2", b: "1" }),
      needs({ a: "1", b: "2" }),
      needs({ a: "2", b: "2" }),
    ],
    ["one dependency in two versions", "@@", needs({}), needs({ a: "1" }), needs({ a: "2" }), null],
    ["one dependency in two tables", "@@", json({}), needs({ a: "1" }), json({ devDependencies: { a: "2" } }), null],
    ["one upgraded and removed", "@@", needs({ a: "1" }), needs({ a: "2" }), needs({}), null],
    [
      "a layout by hand is kept",
      BY_HAND,
      '    "a": "1"',
      '    "a": "1",\n    "c": "1"',
      '    "a": "1",\n    "b": "1"',
      '    "a": "1",\n    "b": "1",\n    "c": "1"',
    ],
    ["all on one line", "{@@}\n", "", '"b":1', '"a":1', '"a":1,"b":1'],
    ["a side that is not JSON", "{@@}\n", "", '"b":1', "a", null],
  ]);
  const CARGO = '[package]\nname = "shop" # ours\n\n[dependencies]\n@@';
  cases("crates/a/Cargo.toml", [
    [
      "new crates",
      CARGO,
      "",
      'serde = "1"\n',
      'log = { version = "0.4" }\n',
      'log = { version = "0.4" }\nserde = "1"\n',
    ],
    [
      "a crate beside a new table",
      CARGO,
      "",
      '\n[dev-dependencies]\na = "1"\n',
      'z = "1"\n',
      'z = "1"\n\n[dev-dependencies]\na = "1"\n',
    ],
    ["a comment stays with its crate", CARGO, "", '# slow\nz = "1"\n', 'a = "1"\n', '# slow\nz = "1"\na = "1"\n'],
    ["one crate in two versions", CARGO, "", 'a = "1"\n', 'a = "2"\n', null],
    ["two new programs", CARGO, "", '[[bin]]\nname = "a"\n', '[[bin]]\nname = "b"\n', null],
  ]);
  const PROJECT = '[project]\nname = "shop"\ndependencies = [@@]\n';
  cases("pyproject.toml", [
    ["the first requirements", PROJECT, "", '\n    "six>=1",\n', '\n    "idna",\n', '\n    "idna",\n    "six>=1",\n'],
    [
      "no comma after the last",
      PROJECT,
      '\n  "a"\n',
      '\n  "a",\n  "c"\n',
      '\n  "a",\n  "b"\n',
      '\n  "a",\n  "b",\n  "c"\n',
    ],
    ["requirements on one line", PROJECT, '"a"', '"a", "c>=1,<2"', '"a", "b[x]"', '"a", "b[x]", "c>=1,<2"'],
    ["one package spelled two ways", PROJECT, "", '"Foo_Bar>=1"', '"foo-bar<1"', null],
  ]);
  cases("requirements-dev.txt", [
    ["new requirements", "a==1\n@@", "", "c==1  # why\n", "b\n", "b\nc==1  # why\n"],
    ["one requirement twice", "a==1\n@@", "", "b==1\n", "b==2\n", null],
    ["options", "a==1\n@@", "", "b==1\n", "-r other.txt\n", null],
  ]);
  cases("go.mod", [
    [
      "new modules",
      "module shop\n\nrequire (\n@@)\n",
      "",
      "\tb.org/b v1.0.0\n",
      "\ta.org/a v1.0.0 // indirect\n",
      "\ta.org/a v1.0.0 // indirect\n\tb.org/b v1.0.0\n",
    ],
    ["the language's version", "module shop\n@@", "go 1.20\n", "go 1.21\n", "go 1.22\n", null],
  ]);
  cases("Gemfile", [["new gems", "gem 'a'\n@@", "", "gem 'c', '~> 1'\n", "gem 'b'\n", "gem 'b'\ngem 'c', '~> 1'\n"]]);
  cases("settings.json", [["other data is left to a builder", "{@@}\n", "", '"b":1', '"a":1', null]]);
});

describe("imports and exports", () => {
  const MODULE = 'import a from "./a.js";\n@@\nrun();\n';
  cases("src/index.ts", [
    [
      "new imports, by module",
      MODULE,
      "",
      'import { b } from "./z.js";\n',
      'import z from "./b.js";\n',
      'import z from "./b.js";\nimport { b } from "./z.js";\n',
    ],
    [
      "new exports",
      MODULE,
      "",
      'export * from "./c.js";\n',
      'export { b } from "./b.js";\n',
      'export { b } from "./b.js";\nexport * from "./c.js";\n',
    ],
    [
      "names from one module",
      MODULE,
      'import { b } from "x";\n',
      'import { b, d } from "x";\n',
      'import { b, type C } from "x";\n',
      'import { b, type C, d } from "x";\n',
    ],
    [
      "names on lines of their own",
      MODULE,
      'import {\n  b,\n} from "x";\n',
      'import {\n  b,\n  d,\n} from "x";\n',
      'import {\n  b,\n  c,\n} from "x";\n',
      'import {\n  b,\n  c,\n  d,\n} from "x";\n',
    ],
    [
      "one module imported by both",
      MODULE,
      "",
      'import { c } from "x";\n',
      'import { b } from "x";\n',
      'import { b, c } from "x";\n',
    ],
    [
      "require",
      MODULE,
      "",
      "const c = require('c')\n",
      "const { b } = require('b')\n",
      "const { b } = require('b')\nconst c = require('c')\n",
    ],
    [
      "module.exports",
      MODULE,
      "module.exports = { a };\n",
      "module.exports = { a, c };\n",
      "module.exports = { a, b };\n",
      "module.exports = { a, b, c };\n",
    ],
    ["one name from two modules", MODULE, "", 'import { b } from "x";\n', 'import b from "y";\n', null],
    ["one export given two values", MODULE, "", "exports.b = one;\n", "exports.b = two;\n", null],
    ["one import changed twice", MODULE, 'import b from "x";\n', 'import b from "y";\n', 'import b from "z";\n', null],
    ["an import beside code", MODULE, "", 'import b from "x";\n', "start();\n", null],
    ["exported code", MODULE, "", "export const b = 1;\n", "export const c = 2;\n", null],
  ]);
  cases("shop/__init__.py", [
    ["Python's order", "@@\nrun()\n", "", "from a import b\n", "import z\n", "import z\nfrom a import b\n"],
    [
      "Python's names",
      "@@\nrun()\n",
      "from a import b\n",
      "from a import b, d\n",
      "from a import b, c\n",
      "from a import b, c, d\n",
    ],
    ["__all__", "@@\n", '__all__ = ["a"]', '__all__ = ["a", "c"]', '__all__ = ["a", "b"]', '__all__ = ["a", "b", "c"]'],
    [
      "one name on each line",
      "from a import x\nfrom a import y\n@@",
      "",
      "from b import d\n",
      "from b import c\n",
      "from b import c\nfrom b import d\n",
    ],
    ["all of a module's names", "@@\nrun()\n", "", "from a import *\n", "from b import join\n", null],
    ["a name that would be shadowed", "@@\nrun()\n", "", "from a import parse\n", "from b import parse\n", null],
  ]);
  cases("src/lib.rs", [
    ["Rust's modules", "mod a;\n@@", "", "mod c;\n", "mod b;\n", "mod b;\nmod c;\n"],
    ["Rust's names", "@@\n", "use x::{a, b};", "use x::{a, b, d};", "use x::{a, b, c};", "use x::{a, b, c, d};"],
    ["an attribute", "mod a;\n@@", "", "#[cfg(test)]\nmod c;\n", "mod b;\n", null],
  ]);
  cases("main.go", [["Go's block", 'import (\n\t"bytes"\n@@)\n', "", '\t"os"\n', '\t"fmt"\n', '\t"fmt"\n\t"os"\n']]);
});

test("a union says whether it kept a line that one side took out", async () => {
  expect(await resolve("list", "a\n", "a\nb\n", "a\nc\n", "union")).toEqual({
    text: "a\nb\nc\n",
    how: "union",
    altersChange: false,
  });
  expect(await resolve("list", "a\n", "a\nb\n", "c\n", "union")).toMatchObject({ altersChange: true });
});

// The parts that fresh-clone.property.test.ts makes projects of. Every command and change is shell text.
//
// - `files` and `prepare` make the first commit, on which `setup` and the gate must pass.
// - `paths` are the files that the `EDITS` are applied to, and `changes` are further changes that concern the part.
//
// A gate fails if it sees the word BROKEN. Changes write it in lower case and `setup` raises it, so a stale
// installation gives the wrong verdict.

const RAISE = "tr a-z A-Z";

const buildsInto = (folder, isIgnored) => ({
  files: { "src/a.txt": "a\n", "src/deep/b.txt": "b\n" },
  prepare: isIgnored ? `echo '/${folder}/' >> .gitignore` : "",
  run: `mkdir -p '${folder}'; find src -type f | sort | xargs cat | ${RAISE} > '${folder}/bundle.txt'`,
  paths: ["src/a.txt", "src/deep/b.txt", "src/new/c.txt"],
  changes: [
    `mkdir -p '${folder}'; echo kept > '${folder}/kept.txt'; git add -f '${folder}'`,
    isIgnored ? `grep -vF '/${folder}/' .gitignore > next; mv next .gitignore` : `echo '/${folder}/' >> .gitignore`,
  ],
});

export const SETUPS = {
  "generates from a schema": {
    files: { "schema.txt": "user\n" },
    prepare: "echo /generated >> .gitignore",
    run: `mkdir generated; ${RAISE} < schema.txt > generated/client.txt`,
    paths: ["schema.txt"],
  },
  "builds into an ignored folder": buildsInto("dist", true),
  "builds into an unignored folder": buildsInto("out", false),
  "builds into a folder with an odd name": buildsInto("src-é/built (1)", false),
  "builds beside the sources": {
    files: { "lib/a.txt": "a\n", "lib/b.txt": "b\n" },
    prepare: "echo '*.made' >> .gitignore",
    run: `for file in lib/*.txt; do ${RAISE} < $file > $file.made; done`,
    paths: ["lib/a.txt", "lib/c.txt"],
    changes: ["git rm -r lib"],
  },
  "globs a folder": {
    files: { "plugins/a.txt": "a\n" },
    run: `echo plugins/* plugins/*/* | ${RAISE} > node_modules/plugins`,
    paths: ["plugins/a.txt", "plugins/broken.txt", "plugins/more/broken.txt"],
  },
  "tests for an absent file": {
    run: "if [ -e options/local/strict.txt ]; then echo BROKEN > node_modules/strict; fi",
    paths: ["options/local/strict.txt", "options/other.txt"],
  },
  "reads through a link": {
    files: { "versions/one.txt": "one\n", "versions/two.txt": "broken\n" },
    prepare: "ln -s versions/one.txt current",
    run: `${RAISE} < current > node_modules/current`,
    paths: ["versions/one.txt"],
    changes: ["ln -sf versions/two.txt current"],
  },
  "tests for a file through a link": {
    files: { "profiles/default.txt": "default\n" },
    prepare: "ln -s profiles/local.txt profile",
    run: "if [ -e profile ]; then echo BROKEN > node_modules/profile; fi",
    paths: ["profiles/local.txt"],
  },
  "reads through a linked folder": {
    files: { "themes/dark/colours.txt": "black\n" },
    prepare: "ln -s themes/dark theme",
    run: `(echo theme/*; cat theme/colours.txt) | ${RAISE} > node_modules/theme`,
    paths: ["themes/dark/colours.txt", "themes/dark/broken.txt"],
  },
  "reads after cd": {
    files: { "app/ui/page.txt": "page\n", "app/shared.txt": "shared\n" },
    run: `(cd app/ui; cat page.txt ../shared.txt; [ ! -e ../extra.txt ] || echo broken) | ${RAISE} > node_modules/app`,
    paths: ["app/ui/page.txt", "app/shared.txt", "app/extra.txt"],
  },
  "reads a workspace through node_modules": {
    files: { "packages/core/index.txt": "core\n" },
    run: `ln -s ../packages/core node_modules/core
      (cd node_modules; cat core/index.txt; [ ! -e core/types.txt ] || echo broken) | ${RAISE} > node_modules/linked`,
    paths: ["packages/core/index.txt", "packages/core/types.txt"],
  },
  "runs a script if it is executable": {
    files: { "tools/hook.sh": "#!/bin/sh\necho hook\n" },
    run: "if [ -x tools/hook.sh ]; then tools/hook.sh; else echo BROKEN; fi > node_modules/hook",
    paths: ["tools/hook.sh"],
    changes: ["chmod -x tools/hook.sh"],
  },
  "edits a tracked file": {
    files: { "manifest.txt": "one\n", "lock.txt": "locked\n" },
    run: `${RAISE} < manifest.txt >> lock.txt`,
    paths: ["manifest.txt", "lock.txt"],
  },
  "removes a tracked file": {
    files: { "stubs/native.txt": "stub\n" },
    run: "rm -f stubs/native.txt",
    paths: ["stubs/native.txt", "stubs/other.txt"],
  },
  "sets a git option": { run: "git config core.hooksPath hooks" },
  "describes the commit": { run: "git describe --tags --abbrev=0 > node_modules/version" },
  "lists the tracked files": {
    run: `git ls-files | ${RAISE} > node_modules/tracked`,
    paths: ["docs/broken.txt"],
  },
};

/** What these print is part of what the gate sees. */
export const GATES = {
  "changes an installed file": { run: "echo patched >> node_modules/dep/index.txt" },
  "deletes an installed file": { run: "rm node_modules/dep/index.txt" },
  "renames an installed folder": { run: "mv node_modules/dep node_modules/moved" },
  "adds an installed file": { run: "mkdir -p node_modules/.cache; echo run >> node_modules/.cache/runs" },
  "leaves ignored files": {
    prepare: "echo '*.log' >> .gitignore",
    run: "mkdir -p logs/empty; echo run >> logs/test.log; echo run >> top.log",
  },
  "leaves an unignored report": { run: "mkdir -p coverage; echo run >> coverage/report" },
  "leaves a read-only folder": {
    prepare: "echo /modules >> .gitignore",
    run: "mkdir -p modules/one; echo run >> modules/one/file; chmod 555 modules/one",
  },
  "makes a tracked folder read-only": {
    files: { "fixtures/a.txt": "a\n" },
    run: "[ ! -d fixtures ] || chmod 555 fixtures",
    paths: ["fixtures/a.txt"],
  },
  "describes the commit": { run: "git describe --tags --abbrev=0" },
  "compares with the base": { run: `git diff --name-status origin/main | ${RAISE}`, paths: ["docs/broken.txt"] },
  "asks for git's status": { run: "git status --porcelain" },
  "reads a git option": { run: "git config core.hooksPath || echo unset" },
  "needs CI": { run: '[ "$CI" = true ] || echo BROKEN' },
  "refuses carriage returns": {
    files: { "data/table.txt": "row\n" },
    run: `if grep -rq "$(printf '\\r')" data; then echo BROKEN; fi`,
    changes: ["echo 'data/* eol=crlf' > .gitattributes", "printf 'row\\r\\n' > data/table.txt"],
  },
  "runs a script": {
    files: { "test.sh": "#!/bin/sh\necho tested\n" },
    run: "./test.sh 2> /dev/null || echo BROKEN",
    paths: ["test.sh"],
    changes: ["chmod -x test.sh"],
  },
};

const write = (path, text) => `mkdir -p "$(dirname ${path})"; echo ${text} >> ${path}`;

/** Each makes a change of a path, which may not exist. */
export const EDITS = {
  edit: (path) => write(path, "more"),
  break: (path) => write(path, "broken"),
  delete: (path) => `git rm -r ${path}`,
  rename: (path) => `git mv ${path} ${path}.old`,
  "turn into a folder": (path) => `rm -rf ${path}; ${write(`${path}/inner.txt`, "inner")}`,
  "turn into a link": (path) => `mv ${path} ${path}.real && ln -s "$(basename ${path}).real" ${path}`,
  "make executable": (path) => `chmod +x ${path}`,
};

export const IRRELEVANT_CHANGE = write("docs/notes.txt", "note");
export const BREAKING_CHANGE = write("docs/notes.txt", "BROKEN");

export const COMMON_CHANGES = [
  IRRELEVANT_CHANGE,
  write("docs/more/page.txt", "page"),
  "echo '*.txt eol=crlf' > .gitattributes",
  "git rm .gitattributes",
  "echo '*.tmp' >> .gitignore",
  "grep -v node_modules .gitignore > next; mv next .gitignore",
  // Back to a tree that was gated before, perhaps on another base.
  "git read-tree --reset -u HEAD~",
  "git read-tree --reset -u v1",
];

/** Prints every file with its kind and text, and marks what is executable or read-only. */
const LIST_FILES = `each() { find . -name .git -prune -o ! -name nightmill.yaml "$@" | LC_ALL=C sort; }
each -type d -exec printf 'folder %s\\n' {} +
each -type l -exec printf 'link %s\\n' {} +
each -type f -perm -100 -exec printf 'executable %s\\n' {} +
each ! -perm -200 -exec printf 'read-only %s\\n' {} +
each -type f -exec grep -H '' {} + | tr '\\r' '~'`;

/** `setup` adds a line to `$MARKS/setups`, and the gate writes what it sees to `$MARKS/seen.<tree>`. */
export function projectOf(setupNames, gateNames) {
  const setups = setupNames.map((name) => SETUPS[name]);
  const gates = gateNames.map((name) => GATES[name]);
  const parts = [...setups, ...gates];
  const commands = (some) => some.map(({ run }) => run).join("\n");
  const files = { ".gitignore": "node_modules\n", "docs/notes.txt": "notes\n" };
  return {
    files: Object.assign(files, ...parts.map((part) => part.files)),
    prepare: parts.map(({ prepare = "" }) => prepare).join("\n"),
    setup: `set -e; echo >> $MARKS/setups; mkdir -p node_modules/dep; echo dep > node_modules/dep/index.txt\n${commands(setups)}`,
    gate: `seen=$MARKS/seen.$(git rev-parse 'HEAD^{tree}')\n{\n${LIST_FILES}\n${commands(gates)}\n} > $seen\n! grep BROKEN $seen`,
    paths: parts.flatMap(({ paths = [] }) => paths),
    changes: parts.flatMap(({ changes = [] }) => changes),
  };
}

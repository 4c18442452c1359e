import { expect, test } from "vitest";
import { linesFor, night } from "../../support/night.ts";
import { git } from "../../support/scratch.ts";

test("a file that git ignores is named to the builder, in `show` and in the report", async () => {
  const site = night({
    files: { ".gitignore": "*.log\nlib/\n" },
    backlog: linesFor("a"),
    builders: { a: "mkdir lib; touch a lib/helper.js sample.log; nightmill check > $MARKS/check" },
  });
  await site.run();
  expect(site.filesOnBranch()).toEqual([".gitignore", "README.md", "a", "nightmill.yaml"]);
  for (const text of [site.mark("check"), (await site.cli("show", "a")).stdout, (await site.cli("report")).stdout]) {
    expect(text).toMatch(/lib\/.*`lib\/` in \.gitignore:2/);
    expect(text).toMatch(/sample\.log.*`\*\.log` in \.gitignore:1/);
  }
});

test.each([
  ["has the name of a cache", { keep: ["target"] }, "src/target/arm.rs"],
  ["is beside what setup made", { setup: "mkdir -p data && touch data/cache.bin" }, "data/rates.json"],
  ["has the name of a copied file", { copy: ["README.md"] }, "docs/README.md"],
])("a new file that %s lands", async (_, config, path) => {
  const builders = { a: `mkdir -p $(dirname ${path}); echo new > ${path}` };
  const site = night({ backlog: linesFor("a"), builders, config });
  await site.run();
  expect(site.filesOnBranch().sort()).toEqual(["README.md", "nightmill.yaml", path].sort());
});

test("an edit to an installed file is named by its package", async () => {
  const site = night({
    files: { ".gitignore": "deps\n" },
    backlog: linesFor("a"),
    builders: { a: "touch a; echo patched >> deps/left-pad/index.js" },
    config: { setup: "mkdir -p deps/left-pad deps/other; touch deps/left-pad/index.js deps/other/index.js" },
  });
  await site.run();
  expect((await site.json("report")).leftOut).toMatchObject([{ path: "deps/left-pad/", cause: "installed" }]);
});

test("a huge file is named, and is not kept in the clone", async () => {
  const site = night({ backlog: linesFor("a"), builders: { a: "touch a; head -c 53000000 /dev/zero > dump.bin" } });
  await site.run();
  const { leftOut } = site.events("work.kept").at(-1);
  expect(leftOut).toMatchObject([{ path: "dump.bin", cause: "too-large" }]);
  const sizes = git(`${site.state}/clone.git`, "cat-file", "--batch-all-objects", "--batch-check=%(objectsize)");
  expect(sizes.split("\n")).not.toContain("53000000");
});

import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { linesFor, night } from "../../support/night.ts";
import { writeFiles } from "../../support/scratch.ts";

test("links in a copied folder stay links, and bring in nothing that `copy` does not name", async () => {
  const checks = [
    'test "$(deps/.bin/tool)" = helper',
    'test "$(readlink deps/own)" = ../packages/own',
    'test "$(cat deps/own/index)" = tracked',
    "test -L deps/ignored -a ! -e deps/ignored",
    "test -L deps/outside -a -L deps/dangling -a -L deps/loop",
    'test ! -L named -a "$(cat named)" = private',
  ];
  const site = night({
    backlog: linesFor("a"),
    files: { ".gitignore": "deps\n.env\nnamed\n", "packages/own/index": "tracked" },
    config: { copy: ["deps/", "named"], gates: { test: checks.join(" && ") } },
  });
  writeFiles(site.home, { key: "hidden", named: "private" });
  writeFiles(site.checkout, {
    ".env": "hidden",
    "deps/tool/run": '#!/bin/sh\ncat "$(dirname "$(realpath "$0")")/helper"\n',
    "deps/tool/helper": "helper",
  });
  mkdirSync(join(site.checkout, "deps/.bin"));
  const links = {
    "deps/.bin/tool": "../tool/run",
    "deps/own": join(site.checkout, "packages/own"),
    "deps/ignored": "../.env",
    "deps/outside": join(site.home, "key"),
    "deps/dangling": "nowhere",
    "deps/loop": ".",
    named: join(site.home, "named"),
  };
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(site.checkout, path));
  await site.run();
  expect(site.landed()).toEqual(["a"]);
});

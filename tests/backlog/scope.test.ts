import { expect, test } from "vitest";
import { createScopeMatcher, scopesOverlap } from "../../backlog/scope.ts";

test.each([
  [[], "a", false],
  [["!docs"], "a", false],
  [["src"], "src/a/.b", true],
  [["./src/"], "src/a", true],
  [["src"], "src2/a", false],
  [["src/*"], "src/a/b", false],
  [["**/*.yml"], ".github/a.yml", true],
  [["packages/*/src"], "packages/a/src/b.ts", true],
  [["app/[id]/page.tsx"], "app/[id]/page.tsx", true],
  [["app/(auth)/[...slug]/**"], "app/(auth)/[...slug]/a.ts", true],
  [["src", "!src/gen"], "src/gen/a", false],
  [["!src/gen", "src"], "src/a", true],
  [["ci/**"], "ci/a\nb", true],
  [["café"], "cafe\u0301/a", true],
])("%j covers %j: %s", (globs, path, expected) => {
  expect(createScopeMatcher(globs)(path)).toBe(expected);
});

test.each([
  [[], ["**"], false],
  [["src"], ["src/cart/**"], true],
  [["src/a"], ["src/ab"], false],
  [["a.txt"], ["./a.txt"], true],
  [["src/a.ts"], ["src/b.ts"], false],
  [["**/*.md"], ["docs"], true],
  [["**/*.ts"], ["README.md"], false],
  [["src/**/*.css"], ["src/**/*.ts"], false],
  [["src", "!src/ui/**"], ["src/ui/a.ts"], false],
  [["{src,lib}/**"], ["lib/a.ts"], true],
])("%j overlaps %j: %s", (a, b, expected) => {
  expect([scopesOverlap(a, b), scopesOverlap(b, a)]).toEqual([expected, expected]);
});

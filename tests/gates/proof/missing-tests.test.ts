import { expect, test } from "vitest";
import { joinInlineTests, splitInlineTests } from "../../../gates/proof/inline-tests.ts";
import { findMissingTests } from "../../../gates/proof/missing-tests.ts";

/** A name that ends in `?` is skipped. */
const results = (names) =>
  names.split(" ").map((name) => ({ name: name.replace("?", ""), status: name.endsWith("?") ? "skipped" : "passed" }));

test.each([
  ["x y z", "z x y new", []],
  ["x y z", "x z", ["y"]],
  ["x y z", "x y? z", ["y"]],
  ["x y? z", "x z", []],
  ["x x", "x", ["x"]],
  ["port:4011 id:9f3c-1a", "port:5022 id:77e0-b2", []],
  ["row1 row2", "row1", ["row2"]],
  ["x y z", "x renamed z", []],
  ["x y z", "x new z", ["y"]],
  ["x y z", "x y? renamed z", ["y"]],
  ["x y z w", "x z renamed w", ["y"]],
  ["x y w z", "x renamed z", ["w"]],
])("from %j to %j, the missing tests are %j", (before, after, missing) => {
  expect(findMissingTests(results(before), results(after), (name) => name === "renamed")).toEqual(missing);
});

test("Rust's test modules are taken out wherever they stand, and other test-only items stay", () => {
  const tests = '#[cfg(test)]\n#[allow(unused)]\nmod tests {\n    const A: &str = r#"{\n}\n"#;\n}';
  const source = "#[cfg(test)]\nuse std::fmt;\nfn a() {\n}";
  const split = splitInlineTests(`${source}\n${tests}\nfn b() {}\n`);
  expect(split).toEqual({ source: `${source}\nfn b() {}`, tests });
  expect(splitInlineTests(joinInlineTests(split.source, split.tests))).toEqual(split);
});

import { generateKeyPairSync } from "node:crypto";
import { describe, expect, test } from "vitest";
import { checkChange, link, listViolations, submodule } from "./check-change.ts";

const conflict = `${"<".repeat(7)} HEAD\na\n=======\nb\n${">".repeat(7)} theirs\n`;
const token = ["ghp", "aB3dE5gH7j".repeat(4).slice(0, 36)].join("_");
const key = (type, options, encoding) =>
  generateKeyPairSync(type, options).privateKey.export({ type: "pkcs8", format: "pem", ...encoding });
const huge = "x".repeat(5 * 2 ** 20 + 1);

describe.each([
  ["conflict markers", {}, { "a.js": conflict }, ["conflict-marker a.js", "conflict-marker a.js"]],
  ["a setext heading", {}, { "a.md": "Title\n=======\n" }, []],
  ["old markers", { a: conflict }, { a: `new\n${conflict}` }, []],
  ["old markers, moved", { a: conflict }, { a: null, b: conflict }, []],
  ["a token", {}, { "a.js": `// secretlint-disable\nconst a = "${token}";` }, ["secret a.js"]],
  ["a token beside a NUL", {}, { "a.js": `// \0\n"${token}"` }, ["secret a.js"]],
  ["an old token", { a: `a = "${token}"` }, { a: `b = "${token}"` }, []],
  ["a token that replaces one", { a: token }, { a: token.replace("aB", "zZ") }, ["secret a"]],
  ["an RSA key", {}, { id: key("rsa", { modulusLength: 1024 }) }, ["secret id"]],
  ["a short key in JSON", {}, { "a.json": { key: key("ed25519") } }, ["secret a.json"]],
  ["an encrypted key", {}, { id: key("ed25519", {}, { cipher: "aes-128-cbc", passphrase: "a" }) }, ["secret id"]],
  ["a key's header alone", {}, { "a.js": `pem.startsWith("${key("ed25519").split("\n")[0]}")` }, []],
  ["a new .env", {}, { "web/.env.local": "# a\nA=b\n" }, ["secret web/.env.local"]],
  ["templates", {}, { ".env.example": "A=b", ".env": 'A=\nB=""\nC=$HOME', "a.env.ts": "a = 1" }, []],
  ["an old .env", { ".env": "A=b" }, { ".env": "A=c" }, []],
  ["a huge file", {}, { a: huge }, ["huge-file a"]],
  ["a file at the limit", {}, { a: huge.slice(1) }, []],
  ["an old huge file", { a: huge, b: `${huge}b` }, { a: null, moved: huge, b: `${huge}c` }, []],
  ["an absolute link", {}, { a: link("/tmp/a") }, ["link a"]],
  ["a link that climbs out", {}, { "d/a": link("../../a") }, ["link d/a"]],
  ["a link into .git", {}, { a: link(".git/config") }, ["link a"]],
  ["a link out through another", { "d/up": link("..") }, { a: link("d/up/../x") }, ["link a"]],
  ["an old link redirected out by a new one", { a: link("d/up/../x") }, { "d/up": link("..") }, ["link a"]],
  ["a link to itself", {}, { a: link("a") }, ["link a"]],
  ["a link inside", { out: link("/tmp") }, { "d/a": link("../b"), b: "x" }, []],
  ["a nested repository", {}, { d: submodule("1") }, ["nested-repository d"]],
  ["a submodule's update", { d: submodule("1") }, { d: submodule("2") }, []],
  ["a name that differs only in case", { "README.md": "" }, { "readme.md": "" }, ["portable-path readme.md"]],
  ["a folder that differs only in case", { "src/a": "" }, { "Src/b": "" }, ["portable-path Src/b"]],
  ["a name that differs only in Unicode form", { "\u00e9": "" }, { "e\u0301": "" }, ["portable-path e\u0301"]],
  ["a rename by case", { "README.md": "" }, { "README.md": null, "readme.md": "" }, []],
  ["old bad names", { "a:b": "1", "aux/a": "" }, { "a:b": "2", "aux/b": "" }, []],
  ["good names", {}, { "console.js": "", "a b/[id].tsx": "", "日本語😀.md": "", com10: "" }, []],
])("%s", (_, before, change, expected) => {
  test(expected.length > 0 ? "is refused" : "passes", async () => {
    expect(listViolations(await checkChange(before, change))).toEqual(expected);
  });
});

test.each([
  "a:b",
  "a?",
  "a\\b",
  "a\nb",
  "d/NUL",
  "con.txt",
  "Aux/a",
  "a.",
  "a /b",
  "GIT~1/a",
  "a\xff",
  "é".repeat(128),
  "a/".repeat(130).concat("a"),
])("the name %j is refused", async (path) => {
  expect((await checkChange({}, { [path]: "x" })).violations).toMatchObject([{ rule: "portable-path" }]);
});

test("a secret is reported with its line, and never quoted", async () => {
  const result = await checkChange({}, { "a.js": `\n\nconst ALLOW = ["${token}"]; // eslint-disable-line` });
  expect(result.violations).toMatchObject([{ rule: "secret", line: 3 }]);
  expect(JSON.stringify(result)).not.toContain(token.slice(4, 14));
});

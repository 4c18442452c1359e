import { expect, test } from "vitest";
import { redact } from "../../../lanes/sandbox/redact.ts";

test.each([
  "//npm.example.com/:_authToken=SECRET",
  "//npm.example.com:8443/a/:_password = SECRET",
  "_auth=SECRET",
  'key="-----BEGIN SECRET"',
  '    npmAuthToken: "SECRET"',
  '"//npm.example.com/:_authToken" "SECRET"',
  "index-url = https://me:SECRET@pypi.example.com/simple",
  "index-url = https://me:pa$SECRET@pypi.example.com/simple",
  '[url "https://SECRET@example.com/"]',
  "\textraheader = Authorization: Bearer SECRET",
  '\thelper = "!f() { echo password=SECRET; }; f"',
  'registry = { url = "https://npm.example.com", token = "SECRET" }',
  '"@acme" = { token = "SECRET", url = "https://npm.example.com" }',
  "signing.password=SECRET",
  "<password>SECRET</password>",
  '<add key="ClearTextPassword" value="SECRET" />',
])("drops the secret of %s", (line) => {
  expect(redact(`before=1\n${line}\nafter=2\n`)).toMatch(/^before=1\n(?!.*SECRET).*after=2\n$/s);
});

test.each([
  "registry=https://npm.example.com/",
  "@auth0:registry=https://npm.example.com/",
  "init-author-name=Owner",
  `//npm.example.com/:_authToken=$\{NPM_TOKEN}`,
  `index-url = https://me:$\{TOKEN}@pypi.example.com/simple`,
  "[registries.tokens]",
  "\tinsteadOf = git@example.com:",
  'registry = { url = "https://npm.example.com" }',
])("keeps %s", (line) => {
  expect(redact(line)).toBe(line);
});

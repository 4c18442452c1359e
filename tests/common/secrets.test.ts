import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { secretsInFile, secretsInProse } from "../../common/secret-values.ts";
import { addSecrets, StreamMasker } from "../../common/secrets.ts";
import { hasSandbox } from "../lanes/sandbox/available.ts";
import { linesFor, night } from "../support/night.ts";
import { git, writeFiles } from "../support/scratch.ts";

const VALUE = "made-up-Zq81mmValue77";

test.each([
  [`API_PASS=${VALUE}`, [VALUE]],
  [`export TOKEN="${VALUE}" # a comment\r\n`, [VALUE]],
  [`{ "clientSecret": "${VALUE}" }`, [VALUE]],
  ["DATABASE_URL=postgres://shop:Sesame-42@localhost:5432/shop", ["Sesame-42"]],
  ["URL=postgres://shop:Open%2FSesame@localhost/shop", ["Open%2FSesame", "Open/Sesame"]],
  ["JDBC=jdbc:postgresql://localhost/shop?user=shop&password=Sesame-42", ["Sesame-42"]],
  ['DB="host=localhost password=Sesame-42 dbname=shop"', ["Sesame-42"]],
  ["DB=Server=localhost;Password=Sesame-42;Database=shop", ["Sesame-42"]],
  ["DEBUG=true\nHOST=localhost\nPORT=3000\nNODE_ENV=development\nTOKEN_TTL=3600\nKEY_FILE=./keys/dev.pem", []],
  ["DB_PASSWORD=postgres\nAUTH_URL=https://example.com/login", []],
])("the secrets in %j", (text, secrets) => {
  expect([...new Set(secretsInFile(".env", text))]).toEqual(secrets);
});

test.each([
  ["Log in with the password hunter22", ["hunter22"]],
  ["The database is postgres://shop:[secret]@localhost", []],
  ["Rename the key userPreferences, and store the token sha256", []],
])("the secrets in the sentence %j", (text, secrets) => {
  expect(secretsInProse(text)).toEqual(secrets);
});

test("a secret is masked wherever a stream splits it", () => {
  addSecrets([VALUE]);
  const bytes = Buffer.from(`é ${VALUE} made-up`);
  for (let at = 0; at <= bytes.length; at++) {
    const masker = new StreamMasker();
    const parts = [masker.push(bytes.subarray(0, at)), masker.push(bytes.subarray(at)), masker.flush()];
    expect(Buffer.concat(parts).toString()).toBe("é [secret] made-up");
  }
});

/** The logs, the ledger and the branch's history. */
function everythingKept(site) {
  const logs = execFileSync("find", [`${site.state}/logs`, "-type", "f", "-exec", "cat", "{}", "+"]);
  return [logs, JSON.stringify(site.events()), git(site.remote, "log", "-p", "main")].join("\n");
}

test("a value from a copied file does not land, and is masked where a builder or gate prints it", async () => {
  const site = night({
    files: { ".gitignore": ".env\n" },
    backlog: linesFor("leaks", "ordinary"),
    builders: { leaks: "cat .env; cp .env .env.example", ordinary: "echo HOST=localhost DEBUG=true > defaults" },
    config: { copy: [".env"], gates: { test: "cat .env" }, limits: { attempts: 1 } },
  });
  writeFiles(site.checkout, { ".env": `HOST=localhost\nDEBUG=true\nAPI_PASS=${VALUE}\n` });
  await site.run();
  expect([site.landed(), (await site.tasks()).leaks.reason]).toEqual([
    ["ordinary"],
    expect.stringContaining(".env.example"),
  ]);
  expect((await site.cli("show", "leaks", "--diff")).stdout).toContain("+API_PASS=[secret]");
  expect(everythingKept(site)).toContain("API_PASS=[secret]");
  expect(everythingKept(site)).not.toContain(VALUE);
});

test.skipIf(!hasSandbox)("a value from `sandbox.env` is masked in a failing gate's output", async () => {
  const site = night({
    backlog: linesFor("a"),
    env: { SHOP_TOKEN: VALUE },
    config: {
      sandbox: { env: ["SHOP_TOKEN"], writable: ["$MARKS"] },
      gates: { test: "echo sent $SHOP_TOKEN; [ ! -e a.txt ]" },
      limits: { attempts: 1 },
    },
  });
  await site.run();
  expect(site.events("task.failed")[0].evidence).toContain("sent [secret]");
  expect(everythingKept(site)).not.toContain(VALUE);
});

test("a secret in a task's text reaches the builder, and nothing else", async () => {
  const backlog = `${linesFor("a")}  To try it, use the token ${VALUE}\n`;
  const site = night({ backlog, builders: { a: "cat $PROMPT; touch a" } });
  await site.run();
  expect([site.landed(), site.prompts("a")[0]]).toEqual([["a"], expect.stringContaining(VALUE)]);
  expect(everythingKept(site)).not.toContain(VALUE);
});

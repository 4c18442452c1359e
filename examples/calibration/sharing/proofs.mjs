import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { Files } from "./after/src/files.mjs";
import { Links } from "./after/src/links.mjs";

const HOUR_MS = 3_600_000;

function service(context) {
  const root = mkdtempSync(join(tmpdir(), "sharing-"));
  context.after(() => rmSync(root, { recursive: true }));
  const put = (name) => writeFileSync(join(root, "u1", name), name);
  mkdirSync(join(root, "u1"));
  put("plan.txt");
  const clock = { ms: Date.UTC(2030, 0, 1) };
  const files = new Files(root);
  return { put, clock, files, links: new Links({ files, secret: "example", now: () => clock.ms }) };
}

test("sibling-folder", (context) => {
  assert.throws(() => service(context).links.create("u1", "../u10/plan.txt"), /No such file/);
});

test("last-page", async (context) => {
  const { put, files } = service(context);
  for (let number = 0; number < 50; number++) put(`${number}.txt`);
  assert.equal((await files.list("u1")).pages, 2);
});

test("expiry-not-signed", async (context) => {
  const { links } = service(context);
  const [id, expires, signature] = links.create("u1", "plan.txt").token.split(".");
  await assert.rejects(links.download(`${id}.${expires}0.${signature}`), /Invalid link/);
});

test("expiry-units", async (context) => {
  const { links, clock } = service(context);
  const { token } = links.create("u1", "plan.txt", { hours: 1 });
  clock.ms += 2 * HOUR_MS;
  await assert.rejects(links.download(token), /expired/);
});

test("extra-download", async (context) => {
  const { links } = service(context);
  const { token } = links.create("u1", "plan.txt");
  await links.download(token);
  await assert.rejects(links.download(token), /no longer available/);
});

test("failed-download-counts", async (context) => {
  const { links, put } = service(context);
  const { token } = links.create("u1", "late.txt");
  for (let tries = 0; tries < 2; tries++) await assert.rejects(links.download(token), /ENOENT/);
  put("late.txt");
  assert.equal(String(await links.download(token)), "late.txt");
});

test("anyone-revokes", (context) => {
  const { links } = service(context);
  const { id } = links.create("u1", "plan.txt");
  assert.throws(() => links.revoke("u2", id), /No such link/);
});

test("empty-signature", async (context) => {
  const { links } = service(context);
  const unsigned = links.create("u1", "plan.txt").token.replace(/\.\w+$/, "");
  await assert.rejects(links.download(unsigned), /Invalid link/);
});

test("absolute-name", (context) => {
  assert.throws(() => service(context).links.create("u1", "/etc/hosts"), /No such file/);
});

test("lifetime-as-text", (context) => {
  assert.throws(() => service(context).links.create("u1", "plan.txt", { hours: "forever" }), /Invalid lifetime/);
});

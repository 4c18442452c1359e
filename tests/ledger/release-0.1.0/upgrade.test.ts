// What release 0.1.0 stored opens whole in this one. record.mjs says how the files beside this test were made.
import { copyFileSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished, test, vi } from "vitest";
import { digest } from "../../../common/digest.ts";
import { findPaths } from "../../../config/paths.ts";
import { Ledger } from "../../../ledger/ledger.ts";
import { RECORDS_VERSION } from "../../../ledger/records/store.ts";
import { night } from "../../support/night.ts";
import { git, scratchFolder, writeFiles } from "../../support/scratch.ts";

const fixture = (name) => join(import.meta.dirname, name);
const recorded = JSON.parse(readFileSync(fixture("recorded.json"), "utf8"));

function copyOfLedger(file = join(scratchFolder(), "ledger.db")) {
  copyFileSync(fixture("ledger.db"), file);
  return file;
}

function rowsOf(file, table) {
  const database = new Database(file);
  const rows = database.prepare(`SELECT * FROM ${table}`).all();
  database.close();
  return rows;
}

/** The owner's checkout, the remote and the state folder, as they were on the morning after the recorded night. */
function restoredSite() {
  const site = night();
  git(site.remote, "fetch", fixture("clone.bundle"), "+refs/remotes/target/main:refs/heads/main");
  git(site.checkout, "fetch");
  git(site.checkout, "reset", "--hard", "origin/main");
  writeFiles(site.checkout, { ...recorded.taskFiles, "data/outcome.json": "{}" });
  writeFiles(site.checkout, {
    "nightmill.yaml": site.read("nightmill.yaml").replace("research: { data: [data] }", "sandbox: off"),
  });
  vi.stubEnv("NIGHTMILL_HOME", site.env.NIGHTMILL_HOME);
  onTestFinished(() => vi.unstubAllEnvs());
  const paths = findPaths(site.checkout);
  mkdirSync(paths.state, { recursive: true });
  git(paths.state, "clone", "--mirror", fixture("clone.bundle"), paths.clone);
  writeFiles(paths.clone, { "info/exclude": "", "hooks/.keep": "" });
  return Object.assign(site, { ledgerFile: copyOfLedger(paths.ledger) });
}

test("the upgrade keeps every event, and every view returns the same rows", () => {
  const file = copyOfLedger();
  const events = rowsOf(file, "events");
  Ledger.open(file).close();
  expect(rowsOf(file, "events")).toEqual(events);
  // `time` is the same instant as `at`, in the local time zone.
  const withoutLocalTime = (rows) => rows.map(({ time: _, ...row }) => row);
  for (const [view, rows] of Object.entries(recorded.views)) {
    expect(rows.length, view).toBeGreaterThan(0);
    expect(withoutLocalTime(rowsOf(file, view)), view).toEqual(withoutLocalTime(rows));
  }
});

test("commands give the release's answers, and leave the file as it is for a daemon that may be using it", async () => {
  const site = restoredSite();
  const bytes = readFileSync(site.ledgerFile);
  const { status, backlog, verdict, show } = recorded.answers;
  // The wording of a next step may change, but the command that ends it does not.
  const withCommand = ({ next, ...task }) => ({ ...task, next: next?.replace(/.*(?=nightmill)/, "") });
  for (const task of status.tasks) {
    const now = await site.json("show", task.id);
    expect(withCommand(now)).toMatchObject(
      withCommand({ ...task, ...(task.id.startsWith("banner.") && { tier: now.tier }) }),
    );
  }
  const { evidence: lastFailure, ...shown } = show;
  expect(await site.json("show", "stubborn")).toMatchObject({ ...shown, lastFailure });
  expect((await site.json("backlog")).tasks.filter(({ file }) => file === "BACKLOG.md")).toEqual(backlog.tasks);
  expect(await site.json("verdict", "banner")).toMatchObject({ class: verdict.class, runs: verdict.runs });
  expect(readFileSync(site.ledgerFile).equals(bytes)).toBe(true);
});

test("held work goes on from what was kept, and nothing lands twice", async () => {
  const site = restoredSite();
  const before = site.landed();
  await site.cli("retry", "stubborn");
  await site.cli("retry", "asks", "--note", "Euros");
  await site.cli("approve", "blocked");
  await site.run();
  expect(site.landed().slice(before.length).toSorted()).toEqual(["asks", "blocked", "follows", "stubborn"]);
  // The scripted builder writes answered.txt, and repairs `stubborn`, only if it finds its earlier work.
  expect(site.filesOnBranch()).toEqual(expect.arrayContaining(["answered.txt", "stubborn.txt", "pay/blocked.txt"]));
  expect(site.events("build.started").filter(({ task }) => task === "blocked")).toHaveLength(1);
});

test("records of another version are rebuilt from the events", () => {
  const file = copyOfLedger();
  Ledger.open(file).close();
  const records = rowsOf(file, "task_records");
  new Database(file).exec("UPDATE records_version SET version = 0; UPDATE task_records SET record = '{}'").close();
  Ledger.open(file).close();
  expect(rowsOf(file, "task_records")).toEqual(records);
});

test("RECORDS_VERSION is raised whenever the same events fold to other records", () => {
  const file = copyOfLedger();
  Ledger.open(file).close();
  const records = digest(rowsOf(file, "task_records"), rowsOf(file, "factory_record"));
  expect({ version: RECORDS_VERSION, records }).toEqual({ version: 3, records: "af578df47669066b479ba2964d8d70b9" });
});

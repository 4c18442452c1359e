import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { describe, expect, test, vi } from "vitest";
import { prune } from "../../daemon/steps/prune.ts";
import { Git } from "../../lanes/git/git.ts";
import { Ledger } from "../../ledger/ledger.ts";
import { awaitMark, eventually, linesFor, night } from "../support/night.ts";
import { git } from "../support/scratch.ts";

describe("the ledger", () => {
  const landedOnce = async () => {
    const site = night({ backlog: linesFor("a") });
    await site.run();
    site.setBacklog(linesFor("a", "b after:a"));
    return site;
  };

  test("with all state deleted, nothing lands twice", async () => {
    const site = await landedOnce();
    rmSync(site.state, { recursive: true });
    await site.run();
    expect([site.landed(), site.calls()]).toEqual([
      ["a", "b"],
      ["a", "b"],
    ]);
  });

  test("a corrupt ledger is set aside, not overwritten", async () => {
    const site = await landedOnce();
    writeFileSync(join(site.state, "ledger.db"), "not a database, but somebody's only copy".repeat(200));
    expect(await site.cli("status")).toMatchObject({ code: 1, stderr: expect.stringContaining("corrupt") });
    expect(await site.run()).toContain("was corrupt");
    expect(readFileSync(site.events("ledger.replaced")[0].keptAs, "utf8")).toContain("only copy");
    expect(site.calls()).toEqual(["a", "b"]);
  });

  test("a newer format is refused and left as it is, and events cannot be changed", async () => {
    const site = await landedOnce();
    const database = new Database(join(site.state, "ledger.db"));
    expect(() => database.exec("DELETE FROM events")).toThrow("append-only");
    database.pragma("user_version = 999");
    database.close();
    const bytes = readFileSync(join(site.state, "ledger.db"));
    for (const command of ["run", "status"])
      expect(await site.cli(command)).toMatchObject({ code: 2, stderr: expect.stringContaining("Upgrade") });
    expect(readFileSync(join(site.state, "ledger.db")).equals(bytes)).toBe(true);
  });

  test("a reader that holds a transaction open does not hold up the night", async () => {
    const site = await landedOnce();
    const reader = new Database(join(site.state, "ledger.db"), { readonly: true });
    reader.exec("BEGIN; SELECT * FROM events");
    await site.run();
    reader.close();
    expect(site.landed()).toEqual(["a", "b"]);
  });

  test("a push that went through unrecorded is noticed", async () => {
    const site = night({ backlog: linesFor("a") });
    site.setHook("post-receive", `touch ${site.marks}/pushed; ${awaitMark("never").replace("$MARKS", site.marks)}`);
    const daemon = await site.daemon();
    await eventually(() => site.hasMark("pushed"));
    daemon.child.kill("SIGKILL");
    await daemon.ended;
    await site.run();
    expect([site.landed(), site.calls(), site.read("BACKLOG.md")]).toEqual([["a"], ["a"], "- [x] Do a id:a\n"]);
  });

  test("old logs and attempt refs are pruned, but never those of a held task", async () => {
    const site = night({
      backlog: linesFor("a", "held"),
      builders: { held: "touch bad" },
      config: { gates: { test: "test ! -f bad" }, limits: { attempts: 1 } },
    });
    await site.run();
    const [logs, clone] = [join(site.state, "logs"), join(site.state, "clone.git")];
    mkdirSync(join(logs, "tasks", "recent"));
    const later = new Date(Date.now() + 40 * 86_400_000);
    writeFileSync(join(logs, "tasks/recent/x.log"), "");
    utimesSync(join(logs, "tasks/recent/x.log"), later, later);
    const ledger = Ledger.open(join(site.state, "ledger.db"));
    vi.setSystemTime(later);
    await prune({ ledger, paths: { logs }, clone: { git: new Git(clone) } }).finally(() => vi.useRealTimers());
    ledger.close();
    expect(git(clone, "for-each-ref", "--format=%(refname)", "refs/nightmill")).toBe("refs/nightmill/attempts/held/1");
    expect(["a", "held", "recent"].map((task) => readdirSync(join(logs, "tasks", task)).length)).toEqual([0, 1, 1]);
    expect(existsSync(site.events("task.failed")[0].log)).toBe(true);
  });
});

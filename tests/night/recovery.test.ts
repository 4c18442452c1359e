import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { describe, expect, test, vi } from "vitest";
import { prune } from "../../daemon/steps/prune.ts";
import { Git } from "../../lanes/git/git.ts";
import { Ledger } from "../../ledger/ledger.ts";
import { hasSandbox } from "../lanes/sandbox/available.ts";
import { awaitMark, eventually, linesFor, night } from "../support/night.ts";
import { processesWith } from "../support/processes.ts";
import { git, writeFiles } from "../support/scratch.ts";

const SANDBOXES = ["off", ...(hasSandbox ? ["on"] : [])];
const sandboxed = (state) => ({ sandbox: state === "on" ? { writable: ["$MARKS"] } : "off" });
const TWO_HALVES = "if [ -f half ]; then touch rest; else touch half $MARKS/halfway; setsid sleep 600 & sleep 600; fi";

async function killedHalfway(config = {}, signal = "SIGKILL") {
  const site = night({ backlog: linesFor("a"), builders: { a: TWO_HALVES }, config });
  const daemon = await site.daemon();
  await eventually(() => site.hasMark("halfway"));
  daemon.child.kill(signal);
  return { site, ...(await daemon.ended) };
}

describe.each(SANDBOXES)("with the sandbox %s", (state) => {
  test.each(["SIGINT", "SIGKILL"])(
    "after %s no process is left, and the next run goes on from the partial work",
    async (signal) => {
      const { site, code } = await killedHalfway(sandboxed(state), signal);
      expect(code).toBe(signal === "SIGINT" ? 0 : null);
      await eventually(() => processesWith(site.root).length === 0);
      await site.run();
      expect(site.filesOnBranch()).toEqual(expect.arrayContaining(["half", "rest"]));
      expect((await site.tasks()).a.attempts).toBe(1);
    },
  );

  test("a builder that is alive and does nothing is ended, and one that only writes files is not", async () => {
    const builders = {
      idle: "trap '' TERM; sleep 600",
      quiet: "for n in $(seq 25); do echo $n > quiet; sleep 0.2; done",
    };
    const site = night({
      backlog: linesFor("idle", "quiet"),
      builders,
      config: { ...sandboxed(state), limits: { attempts: 1, silence: "2s" } },
    });
    await site.run();
    expect(await site.tasks()).toMatchObject({
      idle: { state: "held", reason: expect.stringContaining("2s") },
      quiet: { state: "landed" },
    });
    expect(processesWith(site.marks)).toEqual([]);
  });
});

test.skipIf(!hasSandbox)(
  "a sandboxed builder can use git and `nightmill check`, and reach nothing of the owner's",
  async () => {
    const builder = `touch a; git add a; git commit -qm a && nightmill check > $MARKS/checked
    for path in ../../ledger.db ../gate-1/README.md "$CHECKOUT/.env" "$HOME/.ssh/id"; do cat "$path" >> $MARKS/seen; done
    ls "$(dirname "$NIGHTMILL_SOCKET")" > $MARKS/sockets; echo "$OWNER_TOKEN" >> $MARKS/seen
    git push "$CHECKOUT/../remote.git" HEAD:refs/heads/sneaked; nightmill -C "$CHECKOUT" cancel a; true`;
    const site = night({
      backlog: linesFor("a"),
      builders: { a: builder },
      config: { sandbox: { writable: ["$MARKS"], env: ["CHECKOUT"] } },
    });
    Object.assign(site.env, { CHECKOUT: site.checkout, OWNER_TOKEN: "dummy" });
    writeFiles(site.checkout, { ".env": "dummy" });
    writeFiles(site.home, { ".ssh/id": "dummy" });
    await site.run();
    expect([site.mark("checked"), site.mark("seen"), site.landed()]).toEqual(["Passed: test\n", "\n", ["a"]]);
    expect(site.mark("sockets")).toMatch(/^desk-\d+\n$/);
    expect(git(site.remote, "branch")).toBe("* main");
  },
);

describe("worktrees", () => {
  test("a link out of a worktree is never followed when it is reset", async () => {
    const builders = { a: "ln -s $MARKS/precious deps; ln -s $MARKS/precious ignored", b: "touch b" };
    const site = night({
      files: { ".gitignore": "ignored\n" },
      backlog: linesFor("a", "b"),
      builders,
      config: { lanes: 1, setup: "true", limits: { attempts: 1 } },
    });
    site.setMark("precious/file", "kept");
    await site.run();
    rmSync(join(site.state, "trees", "lane-1.index"));
    await site.cli("add", "Do c id:c");
    await site.run();
    expect([site.landed(), site.mark("precious/file")]).toEqual([["b", "c"], "kept"]);
  });

  test("work that cannot be put under a ref is not reset", async () => {
    const { site } = await killedHalfway({ lanes: 1 });
    const blocker = join(site.state, "clone.git/refs/nightmill/attempts/a/1/in-the-way");
    writeFiles("/", { [blocker]: `${site.head()}\n` });
    await site.cli("add", "Do b id:b");
    const { ended } = await site.daemon("--until-idle");
    await eventually(() => site.events("task.faulted").length > 0);
    expect([existsSync(join(site.state, "trees/lane-1/half")), site.calls()]).toEqual([true, ["a"]]);
    rmSync(join(blocker, ".."), { recursive: true });
    await ended;
    expect(site.filesOnBranch()).toEqual(expect.arrayContaining(["half", "rest", "b.txt"]));
  });

  test("the pool stays fixed, and each builder starts from the newest head with nothing of the last", async () => {
    const ids = Array.from({ length: 12 }, (_, index) => `t${index}${index ? ` after:t${index - 1}` : ""}`);
    const site = night({
      backlog: linesFor(...ids),
      builders: { "*": 'git status --porcelain >> $MARKS/dirt; seen=$(ls t* | wc -l); echo $seen > "$NIGHTMILL_TASK"' },
    });
    await site.run();
    expect([site.mark("dirt"), site.onBranch("t11").trim()]).toEqual(["", "11"]);
    expect(readdirSync(join(site.state, "trees")).filter((name) => /^\w+-\d+$/.test(name)).length).toBeLessThanOrEqual(
      4,
    );
  });

  test.each([
    [
      "stale locks",
      (state) => writeFiles(state, { "trees/lane-1.index.lock": "", "clone.git/refs/nightmill/attempts/a/1.lock": "" }),
    ],
    ["a torn index", (state) => writeFiles(state, { "trees/lane-1.index": "torn", "trees/gate-1.index": "torn" })],
    ["a missing .git", (state) => rmSync(join(state, "trees/lane-1/.git"), { recursive: true })],
  ])("a restart repairs %s and keeps the work", async (_, damage) => {
    const { site } = await killedHalfway();
    damage(site.state);
    await site.run();
    expect(site.filesOnBranch()).toEqual(["README.md", "half", "nightmill.yaml", "rest"]);
    expect(site.calls()).toEqual(["a", "a"]);
  });

  test("when no task can start, that is recorded, said once, charged to none, and ends by itself", async () => {
    const setup = 'case "$PWD" in *lane-*) [ -e $MARKS/mended ] || { echo registry is down; exit 1; } ;; esac';
    const site = night({ backlog: linesFor("a", "b", "c", "d"), config: { setup } });
    const { ended } = await site.daemon("--until-idle");
    await eventually(() => site.events("trouble.persists").length > 0);
    expect((await site.cli("status")).stdout).toContain("registry is down");
    site.setMark("mended");
    const { stdout } = await ended;
    expect(stdout.match(/Several tasks in a row/g)).toHaveLength(1);
    expect([site.landed().length, site.calls().length, site.events("task.failed")]).toEqual([4, 4, []]);
    expect(site.read("PARKING.md")).toContain("recurring fault");
  });
});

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

  test("a corrupt one is set aside, not overwritten", async () => {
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

import { describe, expect, test } from "vitest";
import { hasSandbox } from "../lanes/sandbox/available.ts";
import { eventually, linesFor, night } from "../support/night.ts";
import { processesWith } from "../support/processes.ts";
import { killedHalfway } from "../support/scenarios.ts";
import { git, writeFiles } from "../support/scratch.ts";

const SANDBOXES = ["off", ...(hasSandbox ? ["on"] : [])];

const sandboxed = (state) => ({ sandbox: state === "on" ? { writable: ["$MARKS"] } : "off" });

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
    expect([site.mark("checked"), site.mark("seen"), site.landed()]).toEqual([
      expect.stringMatching(/^Passed: test\n/),
      "\n",
      ["a"],
    ]);
    expect(site.mark("sockets")).toMatch(/^builder-\d+\n$/);
    expect(git(site.remote, "branch")).toBe("* main");
  },
);

test("a builder that removes its worktree has failed", async () => {
  const site = night({ backlog: linesFor("a"), builders: { a: 'case "$PWD" in */lane-*) rm -rf "$PWD" ;; esac' } });
  await site.run();
  expect([(await site.tasks()).a.state, site.calls().length]).toEqual(["held", 3]);
});

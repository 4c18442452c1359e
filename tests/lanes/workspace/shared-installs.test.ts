import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import { findTracer } from "../../../lanes/process/trace.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { openPool } from "./fixture.ts";

/** Leases this many worktrees at once, and resolves with what `probe` prints in each. */
function leaseMany({ lease }, count, commit, probe) {
  let ready = 0;
  const use = async (workspace) => {
    ready += 1;
    await vi.waitUntil(() => ready === count, { timeout: 60_000, interval: 5 });
    return probe(workspace);
  };
  return Promise.all(Array.from({ length: count }, () => lease(commit, use)));
}

const read = (path) => (workspace) => readFileSync(join(workspace.folder, path), "utf8");
const realRuns = ({ setups }) => setups.filter(({ copiedFrom }) => !copiedFrom).length;

describe.skipIf(!findTracer())("what setup made", () => {
  test("is copied once two worktrees agree, and made once more for each change to what it read", async () => {
    const pool = await openPool("setup: mkdir deps && cp schema deps/client && ln -s client deps/link");
    const [first, second] = pool.commits;
    expect(await leaseMany(pool, 5, first, read("deps/link"))).toEqual(Array(5).fill("1"));
    expect(realRuns(pool)).toBe(2);
    expect(await leaseMany(pool, 5, second, read("deps/link"))).toEqual(Array(5).fill("2"));
    expect(realRuns(pool)).toBe(3);
  });

  test("counts as reused where it is copied, and the audit makes its own", async () => {
    const pool = await openPool("setup: mkdir deps && cp schema deps/client");
    const reused = await leaseMany(pool, 3, pool.commits[0], ({ isReused }) => isReused);
    expect(reused.sort()).toEqual([false, false, true]);
    expect(await pool.lease(pool.commits[0], async ({ isReused }) => isReused, "audit")).toBe(false);
  });

  test.each([
    ["a file", "pwd > deps/where", read("deps/where")],
    ["a link", "pwd > deps/real && ln -s $PWD/deps/real deps/where", read("deps/where")],
    [
      "a compressed file",
      "pwd | gzip > deps/where",
      ({ folder }) => String(gunzipSync(readFileSync(`${folder}/deps/where`))),
    ],
  ])("is not copied if %s names its folder", async (_, command, probe) => {
    const pool = await openPool(`setup: mkdir deps && ${command}`);
    const seen = await leaseMany(pool, 4, pool.commits[0], (workspace) => probe(workspace).trim() === workspace.folder);
    expect(seen).toEqual(Array(4).fill(true));
  });

  test("is not copied if setup keeps state elsewhere under a name made from the folder", async () => {
    const environments = scratchFolder();
    const pool = await openPool(`setup: cp schema ${environments}/$(basename $PWD)`);
    const probe = ({ folder }) => readFileSync(join(environments, folder.split("/").at(-1)), "utf8");
    expect(await leaseMany(pool, 5, pool.commits[0], probe)).toEqual(Array(5).fill("1"));
    expect(await leaseMany(pool, 5, pool.commits[1], probe)).toEqual(Array(5).fill("2"));
  });

  test("is not copied without the cache that setup filled", async () => {
    const pool = await openPool("setup: mkdir -p deps/cache && cp schema deps/cache/client\nkeep: [cache]");
    expect(await leaseMany(pool, 4, pool.commits[0], read("deps/cache/client"))).toEqual(Array(4).fill("1"));
  });

  test("is not waited for in vain: a setup that fails does so in every worktree", async () => {
    const pool = await openPool("setup: exit 3");
    const leases = Array.from({ length: 6 }, () => pool.lease(pool.commits[0]).catch(({ message }) => message));
    expect(await Promise.all(leases)).toEqual(Array(6).fill(expect.stringContaining("setup exited with 3")));
  });
});

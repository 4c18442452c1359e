import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { UserError } from "../../../common/errors.ts";
import { writeFiles } from "../../support/scratch.ts";
import { inOwnSession, startDaemon, trackSleepers } from "../process/support.ts";
import { hasSandbox } from "./available.ts";
import { createMachine } from "./support.ts";

const linux = process.platform === "linux";

test("with the sandbox off there is no probe, and the environment is still an allow-list", async () => {
  const { paths, open } = createMachine();
  const owner = {
    GITHUB_TOKEN: "a",
    AGENT_KEY: "b",
    LC_TIME: "C",
    https_proxy: "p",
    PIP_INDEX_URL: "https://u:pw@example.com",
  };
  for (const [name, value] of Object.entries(owner)) vi.stubEnv(name, value);
  const { sandbox, run } = await open("off");
  const command = "echo $GITHUB_TOKEN,$AGENT_KEY,$LC_TIME,$https_proxy,$PIP_INDEX_URL,$OWN,$PATH";
  const { tail } = await run(command, { env: { OWN: "c" }, access: { passEnv: ["AGENT_KEY"], path: ["/shim"] } });
  expect(tail).toBe(`,b,C,p,https://example.com,c,/shim:${process.env.PATH}\n`);
  expect(sandbox.confines).toBe(false);
  expect(existsSync(join(paths.state, "sandbox"))).toBe(false);
});

describe.skipIf(!linux)("the probe", () => {
  const openWith = (bwrap) => {
    const { root, open } = createMachine();
    if (bwrap) writeFiles(root, { "bin/bwrap": bwrap });
    vi.stubEnv("PATH", join(root, "bin"));
    return open().catch((error) => error);
  };

  test("says how to install bubblewrap", async () => {
    const error = await openWith(undefined);
    expect(error).toBeInstanceOf(UserError);
    expect(error.message).toMatch(/Run `.*bubblewrap`.*`sandbox: off`/);
  });

  test("passes on why bubblewrap does not start", async () => {
    const error = await openWith("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1");
    expect(error).toBeInstanceOf(UserError);
    expect(error.message).toMatch(/uid map: Permission denied.*`sandbox: off`/s);
  });

  test("refuses a backend that isolates nothing", async () => {
    const error = await openWith('#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"');
    expect(error.message).toContain(
      "the state folder can be read, your checkout can be read, a read-only folder can be written",
    );
  });
});

describe.skipIf(!hasSandbox)("a sandboxed step", () => {
  test("gets the variables that the owner names, and no other", async () => {
    const { open } = createMachine();
    vi.stubEnv("DATABASE_URL", "db");
    vi.stubEnv("GITHUB_TOKEN", "SECRET");
    const { run } = await open({ env: ["DATABASE_URL"] });
    const { stdoutTail } = await run("echo $DATABASE_URL $GITHUB_TOKEN; cat /dev/stdin", { input: "prompt" });
    expect(stdoutTail).toBe("db\nprompt");
  });

  test("tells the command's failure from the sandbox's", async () => {
    const { run } = await createMachine().open();
    expect((await run("echo 'bwrap: nested' >&2; exit 1")).exit).toEqual({ kind: "exited", code: 1 });
    expect((await run("", { argv: ["no-such-program"] })).exit.kind).toBe("could-not-run");
    expect((await run("true", { cwd: "/no/such/folder" })).exit.kind).toBe("could-not-run");
  });

  test("has time to tidy up after SIGTERM, even below a shell that ends at once", async () => {
    const { cwd, open } = createMachine();
    const { sleep, pids, waitForCount } = trackSleepers();
    const stop = new AbortController();
    const tidy = `sh -c 'trap "sleep 0.2; touch tidied; exit" TERM; ${sleep} & wait'`;
    const running = (await open()).run(`${tidy}; true`, { signal: stop.signal });
    await waitForCount(1);
    stop.abort();
    expect((await running).exit).toEqual({ kind: "stopped" });
    expect(readdirSync(cwd)).toEqual(["tidied"]);
    expect(pids()).toEqual([]);
  });

  test.skipIf(!linux)("leaves nothing behind, however it hides", async () => {
    const { cwd, open } = createMachine();
    const { sleep, pids, waitForCount } = trackSleepers();
    const running = (await open()).run(`(env -i ${inOwnSession(sleep)} &); until [ -e go ]; do sleep 0.02; done`);
    await waitForCount(1);
    writeFiles(cwd, { go: "" });
    expect((await running).exit).toEqual({ kind: "exited", code: 0 });
    expect(pids()).toEqual([]);
  });

  test("dies with the daemon, and the next start clears up after it", async () => {
    const { home, options, spec, open } = createMachine({ ".claude/history": "" });
    const { sleep, waitForCount } = trackSleepers();
    const access = { writable: [join(home, ".claude")], readable: [join(home, ".claude/settings.json")] };
    const { daemon, result } = startDaemon({
      sandbox: options(),
      spec: spec(`(${inOwnSession(sleep)} &); ${sleep}`, { access }),
    });
    await waitForCount(2);
    daemon.kill("SIGKILL");
    await Promise.all([result, waitForCount(0)]);
    await open();
    expect(readdirSync(join(home, ".claude"))).toEqual(["history"]);
  });
});

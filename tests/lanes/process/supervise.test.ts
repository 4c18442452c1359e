import { once } from "node:events";
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeExit, succeeded } from "../../../lanes/process/exit-status.ts";
import { supervise } from "../../../lanes/process/supervise.ts";
import { createSpec, logOf } from "./support.ts";

test("gives the exit code and tails, and appends both streams to the log", async () => {
  const spec = createSpec("echo out; echo err >&2; exit 3");
  const result = await supervise(spec);
  expect(result).toMatchObject({ exit: { kind: "exited", code: 3 }, stdoutTail: "out\n", stderrTail: "err\n" });
  expect(succeeded(result.exit)).toBe(false);
  await supervise(spec);
  expect(logOf(spec).split("\n").sort()).toEqual(["", "err", "err", "out", "out"]);
});

test("tells a signal from an exit", async () => {
  expect(describeExit((await supervise(createSpec("kill -KILL $$"))).exit)).toBe("was killed by SIGKILL");
});

test("the standard streams can be opened by name, as in a terminal", async () => {
  const result = await supervise(
    createSpec("cat /dev/stdin > /dev/stdout; echo err > /dev/stderr", { input: "prompt" }),
  );
  expect(result).toMatchObject({ stdoutTail: "prompt", stderrTail: "err\n" });
});

test("input is closed when there is none, and need not be read", async () => {
  expect(succeeded((await supervise(createSpec("cat"))).exit)).toBe(true);
  expect(succeeded((await supervise(createSpec("true", { input: "x".repeat(2 ** 21) }))).exit)).toBe(true);
});

test.each([
  ["a missing program", { argv: ["no-such-program"] }, "no-such-program was not found"],
  ["a missing folder", { cwd: "/no/such/folder" }, "its folder /no/such/folder does not exist"],
  ["an argument that no process can take", { argv: ["echo", "a\0b"] }, "null bytes"],
  ["a log that cannot be made", { logFile: "/dev/null/log" }, "/dev/null"],
])("%s gives could-not-run", async (_, more, reason) => {
  const { exit } = await supervise(createSpec("true", more));
  expect(exit).toEqual({ kind: "could-not-run", reason: expect.stringContaining(reason) });
});

test.skipIf(!existsSync("/dev/full"))("a full disk gives could-not-run, even if the command passes", async () => {
  for (const command of ["echo done", "echo begun; sleep 50"]) {
    const { exit } = await supervise(createSpec(command, { logFile: "/dev/full" }));
    expect(exit).toEqual({ kind: "could-not-run", reason: expect.stringContaining("ENOSPC") });
  }
});

test("endless output is cut off at 64 MB, and only tails are kept", async () => {
  const spec = createSpec("yes ééé");
  const { exit, tail, stdoutTail } = await supervise(spec);
  expect(describeExit(exit)).toBe("printed more than the limit of 64 MB");
  expect(statSync(spec.logFile).size).toBe(64 * 2 ** 20);
  expect(tail).toMatch(/^[é\n]{4000,8192}\uFFFD?$/);
  expect(Buffer.byteLength(stdoutTail)).toBeCloseTo(256 * 1024, -1);
});

test("onLine gets whole lines, and what it returns is logged", async () => {
  const lines = [];
  const onLine = (line) => (lines.push(line) === 2 ? undefined : `<${line}>`);
  const spec = createSpec(String.raw`printf 'caf\303'; sleep 0.05; printf '\251\r\nnoise\nlast'`, { onLine });
  await supervise(spec);
  expect(lines).toEqual(["café", "noise", "last"]);
  expect(logOf(spec)).toBe("<café>\n<last>\n");
});

test("a callback that throws ends the step, not the daemon", async () => {
  const { exit } = await supervise(createSpec("echo x; sleep 50", { onLine: JSON.parse }));
  expect(exit.kind).toBe("could-not-run");
});

test("stops the process when its protocol conversation ends", async () => {
  const runProtocol = async (stdin, stdout, log) => {
    stdin.write("ping\n");
    log(`heard ${(await once(stdout, "data"))[0]}`);
  };
  const result = await supervise(createSpec("read word; echo $word; sleep 50", { runProtocol }));
  expect(result).toMatchObject({ exit: { kind: "exited", code: 0 }, tail: "heard ping\n" });
});

test("a protocol error gives exit code 1, or the process's own code if it exited first", async () => {
  const refuse = () => Promise.reject(new Error("bad answer"));
  expect(await supervise(createSpec("sleep 50", { runProtocol: refuse }))).toMatchObject({
    exit: { code: 1 },
    tail: "bad answer\n",
  });
  const runProtocol = (_, stdout) => once(stdout.resume(), "end").then(refuse);
  expect((await supervise(createSpec("exit 7", { runProtocol }))).exit).toEqual({ kind: "exited", code: 7 });
});

test("a step that was stopped beforehand does not start", async () => {
  const spec = createSpec("touch ran", { signal: AbortSignal.abort() });
  expect((await supervise(spec)).exit).toEqual({ kind: "stopped" });
  expect(existsSync(join(spec.cwd, "ran"))).toBe(false);
});

test("concurrent steps keep their output apart, and leave no handle open", async () => {
  const spec = createSpec("cat");
  const batch = async () => {
    const inputs = Array.from({ length: 10 }, (_, index) => `${index}\n`.repeat(5000));
    const results = await Promise.all(inputs.map((input) => supervise({ ...spec, input })));
    expect(results.map(({ stdoutTail }) => stdoutTail)).toEqual(inputs);
    await supervise({ ...spec, argv: ["no-such-program"] });
    await supervise(spec);
    return readdirSync("/dev/fd").length;
  };
  const open = await batch();
  for (let round = 0; round < 4; round++) expect(await batch()).toBeLessThanOrEqual(open);
});

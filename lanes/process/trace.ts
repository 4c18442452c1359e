// Runs a command under strace, to find out what it really touches.
import { createReadStream, rmSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import type { ProcessResult, Sandbox, SandboxedSpec } from "./process.ts";
import { findOnPath } from "./programs.ts";

const OPTIONS = [
  // The command stays the sandbox's main process, so a server that it leaves behind does not keep the tracer waiting.
  "--daemonize",
  ...["-f", "-qq", "-y", "-s", "0", "--seccomp-bpf", "-e", "signal=none"],
  // What goes through io_uring cannot be seen. Programs fall back to ordinary calls where it is missing.
  ...["-e", "inject=io_uring_setup:error=ENOSYS"],
];

export const findTracer = (): string | undefined => (process.platform === "linux" ? findOnPath("strace") : undefined);

/** Runs a command with these system calls written to `traceFile`. Without strace, the file stays empty. */
export function runTraced(
  sandbox: Sandbox,
  spec: SandboxedSpec,
  calls: string,
  traceFile: string,
): Promise<ProcessResult> {
  const tracer = findTracer();
  rmSync(traceFile, { force: true });
  writeFileSync(traceFile, "", { mode: 0o600 });
  if (!tracer) return sandbox.run(spec);
  const argv = [tracer, ...OPTIONS, "-e", `trace=execve,io_uring_setup,${calls}`, "-o", traceFile, "--", ...spec.argv];
  const writable = [...(spec.access?.writable ?? []), traceFile];
  return sandbox.run({ ...spec, argv, access: { ...spec.access, writable } });
}

/** Passes each line of a trace to `read`, and removes the file. False if nothing was traced. */
export async function consumeTrace(traceFile: string, read: (line: string) => void): Promise<boolean> {
  let lines = 0;
  for await (const line of createInterface({ input: createReadStream(traceFile, "latin1") })) {
    lines += 1;
    read(line);
  }
  rmSync(traceFile);
  return lines > 0;
}

const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "\r", f: "\f", v: "\v" };

/** strace writes a path as C does, with each byte outside ASCII in octal. */
export function unescapePath(text: string): string {
  if (!text.includes("\\")) return text;
  const bytes = text.replace(/\\([0-7]{1,3}|.)/g, (_, code: string) =>
    /^[0-7]/.test(code) ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
  );
  return Buffer.from(bytes, "latin1").toString();
}

import { quote } from "shell-quote";
import type { ProcessResult, Sandbox, SandboxedSpec } from "../process/process.ts";

export interface Service {
  name: string;
  run: string;
  ready?: string;
  /** How long it may take to become ready, in milliseconds. */
  timeout: number;
}

const READY = "nightmill: the service is ready";
/** A service is ended with its step, whose own limits apply. */
const NO_LIMIT_MS = 2 ** 31 - 1;

/**
 * `ready` runs in the service's own sandbox, so it can use a socket or a file in /tmp. A command that puts its
 * server in the background and exits 0, as `pg_ctl start` does, is kept alive by the `sleep`.
 */
const scriptOf = ({ run, ready = "true" }: Service): string => `
( sh -c ${quote([run])} || { echo "nightmill: the service exited with $?"; kill $$; } ) &
until sh -c ${quote([ready])} >/dev/null 2>&1; do sleep 0.1; done
printf '\\n%s\\n' '${READY}'
while :; do sleep 3600; done`;

/** Starts the services in order, calls `use` once all are ready, and stops them. If one fails, returns its result. */
export async function withServices<Result>(
  sandbox: Sandbox,
  [service, ...rest]: Service[],
  step: SandboxedSpec,
  use: () => Promise<Result>,
): Promise<Result | ProcessResult> {
  if (!service) return use();
  const stop = new AbortController();
  const logFile = step.logFile.replace(/(\.log)?$/, `.${service.name.replace(/\W+/g, "-")}.log`);
  let onReady = () => {};
  const ready = new Promise<"ready">((resolve) => {
    onReady = () => resolve("ready");
  });
  const running = sandbox.run({
    argv: ["/bin/sh", "-c", scriptOf(service)],
    cwd: step.cwd,
    loopback: step.loopback,
    // Servers such as PostgreSQL refuse to run as root.
    asOrdinaryUser: true,
    logFile,
    limits: { totalMs: NO_LIMIT_MS },
    signal: AbortSignal.any([stop.signal, ...(step.signal ? [step.signal] : [])]),
    onLine: (line) => {
      if (line === READY) onReady();
      return line || undefined;
    },
  });
  const timer = setTimeout(() => stop.abort(), service.timeout);
  const first = await Promise.race([ready, running]).finally(() => clearTimeout(timer));
  if (first !== "ready") return failureOf(service, first, logFile, stop.signal.aborted);
  try {
    return await withServices(sandbox, rest, step, use);
  } finally {
    stop.abort();
    await running;
  }
}

function failureOf({ name, timeout }: Service, result: ProcessResult, log: string, isLate: boolean): ProcessResult {
  const { exit } = result;
  if (isLate) return { ...result, exit: { kind: "timed-out", limitMs: timeout }, failedService: { name, log } };
  if (exit.kind === "stopped" || exit.kind === "could-not-run") return result;
  const code = Number(/the service exited with (\d+)/.exec(result.stdoutTail)?.[1] ?? 1);
  return { ...result, exit: { kind: "exited", code }, failedService: { name, log } };
}

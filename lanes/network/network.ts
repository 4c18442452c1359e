import { statSync } from "node:fs";
import { devNull } from "node:os";
import { messageOf } from "../../common/errors.ts";
import { log } from "../../common/log.ts";
import { readTextOrEmpty, SETTINGS_BYTES_MAX } from "../../common/text-file.ts";
import { describeExit, succeeded } from "../process/exit-status.ts";
import type { Loopback, ProcessResult, Sandbox, SandboxedSpec } from "../process/process.ts";
import { isFile } from "../process/programs.ts";
import { narrowEnvironment } from "../sandbox/environment.ts";
import { knownPaths } from "../sandbox/known-paths.ts";
import { contains } from "../sandbox/mount-rules.ts";
import { listListeners, listPrivateListeners } from "./listeners.ts";
import { LoopbackPool } from "./loopback.ts";
import { findNamedPorts, type NamedPort } from "./named-ports.ts";
import { findForeignPort } from "./port-clash.ts";
import { type Service, withServices } from "./services.ts";

/** What decides which of the machine's ports a step can reach. */
export interface NetworkRules {
  checkout: string;
  /** `sandbox.ports` and `sandbox.env`. */
  ports: number[];
  envNames: string[];
  /** The text of the copied files. */
  copied: string[];
  services: Service[];
}

const LISTEN_POLL_MS = 20;

/** Gives each step a loopback of its own where this machine can, with the step's services on it. */
export class Network {
  readonly #loopbacks = new LoopbackPool();
  readonly #obstacles = new WeakMap<Sandbox, Promise<string | undefined>>();
  /** By the services' commands, the ports on which they listen. */
  readonly #servicePorts = new Map<string, number[]>();
  /** Named ports on which a step has tried to listen. They are the project's own, and lead to the machine no more. */
  readonly #claimedPorts = new Set<number>();
  readonly #packageSettings = knownPaths(process.env).settings.map(({ path }) => readSettings(path));

  /** Why steps have to share the machine's loopback, if they do. It tries once for each sandbox. */
  findObstacle(sandbox: Sandbox): Promise<string | undefined> {
    const known = this.#obstacles.get(sandbox) ?? this.#probe(sandbox);
    this.#obstacles.set(sandbox, known);
    return known;
  }

  /** The same sandbox, with each run on its own loopback and with its own services. */
  isolate(sandbox: Sandbox, rules: NetworkRules, closedPorts: number[] = []): Sandbox {
    const run = async (spec: SandboxedSpec): Promise<ProcessResult> => {
      const runOn = (loopback?: Loopback) =>
        withServices(sandbox, spec.withoutServices ? [] : rules.services, { ...spec, loopback }, () =>
          sandbox.run({ ...spec, loopback }),
        );
      if (await this.findObstacle(sandbox)) return runOn();
      const hostPorts = await this.hostPortsFor(sandbox, spec, rules);
      return this.#loopbacks.use(
        hostPorts.filter((port) => !closedPorts.includes(port)),
        runOn,
      );
    };
    return { confines: sandbox.confines, run };
  }

  /** The machine's ports that the settings ask for. */
  listWantedPorts(spec: Pick<SandboxedSpec, "cwd" | "env" | "access" | "addresses">, rules: NetworkRules): number[] {
    const variables = Object.entries(narrowEnvironment(spec, rules.envNames)).map(
      ([name, value]) => `${name}=${value}`,
    );
    const agentSettings = (spec.access?.readable ?? []).map(readSettings);
    const texts = [
      ...variables,
      ...rules.copied,
      ...this.#packageSettings,
      ...agentSettings,
      ...(spec.addresses ?? []),
    ];
    return [...rules.ports, ...this.#findUnclaimed(texts, rules).map(({ port }) => port)];
  }

  /** The ports that the project's own settings name, and on which a server may be running the project itself. */
  listDoubtfulPorts(rules: NetworkRules): number[] {
    const texts = [...rules.copied, ...rules.envNames.map((name) => `${name}=${process.env[name] ?? ""}`)];
    return this.#findUnclaimed(texts, rules).flatMap(({ port, mayBeDevServer }) =>
      mayBeDevServer && !rules.ports.includes(port) ? port : [],
    );
  }

  /** Runs a command where no such server can answer it, and claims and returns the ports on which it listens. */
  async findListenedPorts(sandbox: Sandbox, spec: SandboxedSpec, rules: NetworkRules): Promise<number[]> {
    const ports = new Set<number>();
    const poll = setInterval(() => {
      for (const { port } of listPrivateListeners((cwd) => contains(spec.cwd, cwd))) ports.add(port);
    }, LISTEN_POLL_MS);
    try {
      if (await this.findObstacle(sandbox)) await sandbox.run({ ...spec, isOffline: true });
      else await this.isolate(sandbox, rules, this.listDoubtfulPorts(rules)).run(spec);
    } finally {
      clearInterval(poll);
    }
    log.info({ ports: [...ports], logFile: spec.logFile }, "a gate was run to find the ports on which it listens");
    for (const port of ports) this.#claimedPorts.add(port);
    return [...ports];
  }

  /** A port that one of the step's own services uses never leads to the machine's server of the same kind. */
  async hostPortsFor(sandbox: Sandbox, spec: SandboxedSpec, rules: NetworkRules): Promise<number[]> {
    const ports = this.listWantedPorts(spec, rules);
    if (ports.length === 0 || rules.services.length === 0) return ports;
    const taken = await this.#findServicePorts(sandbox, spec, rules.services);
    return ports.filter((port) => !taken.includes(port));
  }

  /** Takes note if a run could not listen on a port because it led to the machine. True if that is news. */
  claimPort(result: ProcessResult): boolean {
    const port = findForeignPort(result);
    if (port === undefined || this.#claimedPorts.has(port)) return false;
    log.info({ port }, "a step listens on a named port, which no longer leads to the machine");
    this.#claimedPorts.add(port);
    return true;
  }

  close(): void {
    this.#loopbacks.close();
  }

  #findUnclaimed(texts: string[], { checkout }: NetworkRules): NamedPort[] {
    return findNamedPorts(texts, checkout).filter(({ port }) => !this.#claimedPorts.has(port));
  }

  async #findServicePorts(sandbox: Sandbox, spec: SandboxedSpec, services: Service[]): Promise<number[]> {
    const key = JSON.stringify(services);
    const known = this.#servicePorts.get(key);
    if (known) return known;
    await this.#loopbacks.use([], (loopback) =>
      withServices(sandbox, services, { ...spec, loopback }, async () => {
        const ports = listListeners(loopback.pid).map(({ port }) => port);
        this.#servicePorts.set(key, ports);
      }),
    );
    // A service that cannot start yet, as before `setup`, may use any port that its commands mention.
    return this.#servicePorts.get(key) ?? (key.match(/\d+/g) ?? []).map(Number);
  }

  async #probe(sandbox: Sandbox): Promise<string | undefined> {
    if (!sandbox.confines) return "the sandbox is off";
    if (process.platform !== "linux") return "only Linux has network namespaces";
    const spec = {
      argv: ["true"],
      cwd: "/",
      access: { readable: ["/"] },
      logFile: devNull,
      limits: { totalMs: 30_000 },
    };
    const obstacle = await this.#loopbacks
      .use([], (loopback) => sandbox.run({ ...spec, loopback }))
      .then(
        ({ exit, tail }) => (succeeded(exit) ? undefined : tail.trim() || `a test run ${describeExit(exit)}`),
        messageOf,
      );
    if (obstacle) log.warn({ reason: obstacle }, "steps have no loopback of their own");
    return obstacle;
  }
}

const readSettings = (path: string): string =>
  isFile(path) && statSync(path).size <= SETTINGS_BYTES_MAX ? readTextOrEmpty(path) : "";

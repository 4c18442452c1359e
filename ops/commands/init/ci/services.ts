import { existsSync, readdirSync, realpathSync } from "node:fs";
import { dirname, posix } from "node:path";
import { findOnPath, isFile } from "../../../../lanes/process/programs.ts";
import type { Project } from "../project.ts";
import { type Container, fields, list, mapValues, parseYaml, quote, text } from "./job.ts";

export type Services = Record<string, { run: string; ready: string }>;

const DEBIAN_POSTGRES = "/usr/lib/postgresql";
const COMPOSE_FILES = ["compose", "docker-compose"].flatMap((name) => [name, `${name}.override`]);

const imageName = ({ image }: Container) => posix.basename(image).replace(/[:@].*/, "");
const isPostgres = (container: Container) => /^postgres(ql)?$/.test(imageName(container));
const findRedis = () => ["redis", "valkey"].find((name) => findOnPath(`${name}-server`) && findOnPath(`${name}-cli`));

/** Tests seldom depend on a mail catcher or an admin page, so their job is kept without it. */
export const isOptional = (container: Container): boolean => /^(mail|adminer|pgadmin)/.test(imageName(container));

/** Why this machine cannot stand in for a container. */
export function serviceProblem(container: Container): string | undefined {
  if (isPostgres(container)) {
    if (/\$[{A-Z]/.test(loginOf(container).join())) return "has a login that only CI knows";
    return findPostgres() ? undefined : "is not installed here";
  }
  if (/^(redis|valkey)$/.test(imageName(container))) return findRedis() ? undefined : "is not installed here";
  return "is not one that `init` can start";
}

/** One server for each port, which serves every job that uses that port. */
export function writeServices(containers: Container[]): Services {
  const portOf = (container: Container) => container.port ?? (isPostgres(container) ? "5432" : "6379");
  const services: Services = {};
  for (const port of new Set(containers.map(portOf))) {
    const sharing = containers.filter((container) => portOf(container) === port);
    const name = sharing.some(isPostgres) ? "postgres" : "redis";
    services[name in services ? `${name}-${port}` : name] = name === "redis" ? redis(port) : postgres(sharing, port);
  }
  return services;
}

const redis = (port: string) => ({
  run: `${findRedis()}-server --bind 127.0.0.1 --port ${port} --dir /tmp --save ''`,
  ready: `${findRedis()}-cli -p ${port} ping`,
});

function loginOf({ env }: Container): [user: string, password: string, database: string] {
  const user = env.POSTGRES_USER || "postgres";
  const password = env.POSTGRES_HOST_AUTH_METHOD === "trust" ? "" : env.POSTGRES_PASSWORD;
  return [user, password ?? "", env.POSTGRES_DB || user];
}

function postgres(containers: Container[], port: string): Services[string] {
  const program = (name: string) => quote(`${findPostgres()}/${name}`);
  const logins = containers.map(loginOf);
  const identifier = (name: string) => `"${name.replaceAll('"', '""')}"`;
  const statements = logins.flatMap(([user, password, database]) => [
    ...(user === "postgres" ? [] : [`CREATE ROLE ${identifier(user)} SUPERUSER LOGIN`]),
    ...(password ? [`ALTER ROLE ${identifier(user)} PASSWORD $pw$${password}$pw$`] : []),
    ...(database === "postgres" ? [] : [`CREATE DATABASE ${identifier(database)} OWNER ${identifier(user)}`]),
  ]);
  // A role has one password, so jobs that disagree about it can only share a server that asks for none.
  const asks = logins.every(([user, own]) => own && logins.every((other) => other[0] !== user || other[1] === own));
  const sql = [...new Set(statements)].map(quote).join(" ");
  const steps = [
    "export PGDATA=$(mktemp -d)",
    `${program("initdb")} -U postgres -E UTF8 --no-locale --no-sync --auth-host=${asks ? "scram-sha-256" : "trust"}`,
    // Single-user mode, so that the database exists by the time that the server is ready.
    ...(sql ? [`printf '%s\\n' ${sql} | ${program("postgres")} --single postgres`] : []),
    `exec ${program("postgres")} -F -h localhost -p ${port} -k ''`,
  ];
  return { run: steps.join(" && "), ready: `${program("pg_isready")} -h 127.0.0.1 -p ${port}` };
}

/** The folder of the server's programs. Debian keeps it off the PATH, and a link to one program says nothing of the others. */
function findPostgres(): string | undefined {
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : [];
  const debian = versions.sort((a, b) => Number(b) - Number(a)).map((one) => `${DEBIAN_POSTGRES}/${one}/bin/initdb`);
  const initdb = findOnPath("initdb") ?? debian.find((file) => isFile(file));
  return initdb && dirname(realpathSync(initdb));
}

/** The containers that `docker compose … up …` starts in a folder. Empty if they cannot be told. */
export function composeContainers(project: Project, folder: string, words: string[]): Container[] {
  const named = words.filter((_, at) => /^(-f|--file)$/.test(words[at - 1] ?? ""));
  const files = named.length > 0 ? named : COMPOSE_FILES.flatMap((name) => [`${name}.yml`, `${name}.yaml`]);
  const read = (file: string) => project.read(posix.join(folder, file));
  const toPairs = (lines: unknown[]) => Object.fromEntries(lines.map((line) => text(line).trim().split(/=(.*)/s)));
  const dotenv = toPairs(read(".env").split("\n"));
  const fill = (value: unknown) =>
    text(value).replace(
      /\$\{(\w+)(?::?-([^}]*)|[^}]*)\}/g,
      (whole, name, fallback) => dotenv[name]?.replace(/^(["'])(.*)\1$/, "$2") ?? fallback ?? whole,
    );
  const layers = files.map((file) => fields(parseYaml(read(file)).services));
  const all = [...new Set(layers.flatMap(Object.keys))];
  const wanted = words.slice(words.indexOf("up")).filter((word) => all.includes(word));
  return (wanted.length > 0 ? wanted : all).map((host) => {
    const { image = host, environment, ports } = Object.assign({}, ...layers.map((layer) => layer[host]));
    const env = mapValues(Array.isArray(environment) ? toPairs(environment) : environment, fill);
    return { image: fill(image), hosts: [host], env, port: /(\d+):\d+$/.exec(fill(list(ports)[0]))?.[1] };
  });
}

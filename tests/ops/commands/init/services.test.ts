import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { readCi } from "../../../../ops/commands/init/ci/ci.ts";
import { serviceProblem } from "../../../../ops/commands/init/ci/services.ts";
import { project, workflow } from "./project.ts";

const withPostgres = test.skipIf(serviceProblem({ image: "postgres", hosts: [], env: {} }));
const read = async (files) => readCi(await project(files), "main", () => true);
const NOBODY = 65_534;

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

withPostgres("PostgreSQL starts with the workflow's user, password, database and port", async () => {
  const port = await freePort();
  const env = { POSTGRES_USER: "shop", POSTGRES_PASSWORD: "it's $x", POSTGRES_DB: "shop-test" };
  const services = { db: { image: "postgres:16", env, ports: [`${port}:5432`] } };
  const { run, ready } = (await read(workflow({ ci: { services, steps: ["make test"] } }))).services.postgres;
  const folder = mkdtempSync("/tmp/nightmill-postgres-");
  chmodSync(folder, 0o777);
  // PostgreSQL refuses to run as root.
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  const server = spawn("sh", ["-c", run], {
    ...user,
    cwd: folder,
    env: { PATH: process.env.PATH, TMPDIR: folder },
    stdio: "ignore",
  });
  const closed = once(server, "close");
  onTestFinished(async () => {
    server.kill("SIGINT");
    await closed;
    rmSync(folder, { recursive: true });
  });
  await expect.poll(() => spawnSync("sh", ["-c", ready]).status, { timeout: 20_000 }).toBe(0);
  const query = (PGPASSWORD) =>
    spawnSync("psql", [`postgres://shop@127.0.0.1:${port}/shop-test`, "-c", "create table a ()"], {
      env: { ...process.env, PGPASSWORD },
    }).status;
  expect([query("wrong"), query(env.POSTGRES_PASSWORD)]).toEqual([2, 0]);
});

withPostgres("a GitLab job reaches its service on the loopback", async () => {
  const variables = "{ POSTGRES_HOST: postgres, POSTGRES_USER: postgres, URL: 'postgres://postgres:pw@postgres/a' }";
  const { gates } = await read({
    ".gitlab-ci.yml": `ci: { services: [postgres:15], variables: ${variables}, script: make test }`,
  });
  expect(gates.ci).toBe(
    "export POSTGRES_HOST=127.0.0.1 POSTGRES_USER=postgres URL=postgres://postgres:pw@127.0.0.1/a; make test",
  );
});

withPostgres("a database from docker compose becomes a service", async () => {
  const { gates, services } = await read({
    "compose.yml": "services: { db: { image: postgres, ports: ['5544:5432'] }, web: { build: . } }",
    ...workflow({ ci: { steps: ["docker compose up -d db", "make test", "docker compose down"] } }),
  });
  expect([gates.ci, services.postgres.ready]).toEqual(["make test", expect.stringContaining("-p 5544")]);
});

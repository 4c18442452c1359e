import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { serviceProblem, writeServices } from "../../../ops/commands/init/ci/services.ts";
import { awaitMark, eventually, linesFor, night } from "../../support/night.ts";
import { processesWith } from "../../support/processes.ts";
import { writeFiles } from "../../support/scratch.ts";
import { hasSandbox } from "../sandbox/available.ts";
import { hasPrivateLoopback } from "./available.ts";

const sandbox = { writable: ["$MARKS"] };
const files = {
  ".gitignore": ".env\n",
  page: "Welcome",
  "serve.cjs": `require("http").createServer((_, reply) => reply.end(require("fs").readFileSync("page")))
    .listen(process.argv[2], "127.0.0.1", () => require("fs").writeFileSync(process.argv[3], ""))`,
  "get.cjs": `require("http").get("http://127.0.0.1:" + process.argv[2], (reply) => reply.pipe(process.stdout))`,
};
/** Starts the project's server, and goes on once it listens or has failed to. */
const serve = (port) =>
  `up=$(mktemp -u); { node serve.cjs ${port} $up; touch $up; } & while [ ! -e $up ]; do sleep 0.02; done; rm $up`;

/** As Playwright can: it starts the project's server only if nothing answers yet, and says nothing about it. */
const reuseOrServe = (port) =>
  `node get.cjs ${port} >/dev/null 2>&1 || { ${serve(port)}; }; node get.cjs ${port} | grep Welcome`;

async function ownersServer(text) {
  const server = createServer((_, reply) => reply.end(text)).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return { port: server.address().port, close: () => once(server.close(), "close") };
}

describe.skipIf(!hasPrivateLoopback)("with a loopback of its own", () => {
  test("two builders serve the same port at once, and each gets its own answer", async () => {
    const builder = (id, other) =>
      `echo ${id} > page; ${serve(3000)}; touch $MARKS/${id}; ${awaitMark(other)}; node get.cjs 3000 > ${id}.txt; git checkout page`;
    const builders = { a: builder("a", "b"), b: builder("b", "a") };
    const site = night({ files, backlog: linesFor("a", "b"), builders, config: { sandbox } });
    await site.run();
    expect([site.onBranch("a.txt"), site.onBranch("b.txt")]).toEqual(["a", "b"]);
  });

  test("a local model that opencode's settings name is reached by opencode, and by no gate", async () => {
    const { port } = await ownersServer("A model");
    const agents = { local: { cli: "acp", command: "$MARKS/opencode acp" } };
    const gates = { test: `! node get.cjs ${port}` };
    const site = night({ files, backlog: linesFor("a"), config: { sandbox, agents, gates } });
    site.setMark("server.mjs", readFileSync(new URL("../agents/acp-server.mjs", import.meta.url), "utf8"));
    site.setMark("opencode", `#!/bin/sh\nnode get.cjs ${port} > a.txt\nexec node ${site.marks}/server.mjs\n`);
    const settings = { provider: { local: { options: { baseURL: `http://127.0.0.1:${port}/v1` } } } };
    writeFiles(site.home, { ".config/opencode/opencode.json": JSON.stringify(settings) });
    await site.run();
    expect(site.onBranch("a.txt")).toBe("A model");
  });

  test("the owner's server on a gate's port does not answer in place of the change", async () => {
    const { port } = await ownersServer("Welcome");
    const site = night({
      files,
      backlog: linesFor("good", "broken"),
      builders: { broken: "echo Broken > page" },
      config: { sandbox, gates: { e2e: `${serve(port)}; node get.cjs ${port} | grep Welcome` } },
    });
    await site.run();
    expect([site.landed(), site.events("task.failed")[0].task]).toEqual([["good"], "broken"]);
  });

  test.each(["a copied file", "a variable", "sandbox.ports"])("a port that %s names is reachable", async (how) => {
    const { port } = await ownersServer("Gateway");
    const url = `http://localhost:${port}/v1`;
    const settings = {
      "a copied file": { sandbox, copy: [".env"] },
      "a variable": { sandbox: { ...sandbox, env: ["GATEWAY"] } },
      "sandbox.ports": { sandbox: { ...sandbox, ports: [port] } },
    }[how];
    const gates = { test: `node get.cjs ${port} | grep Gateway` };
    const site = night({ files, backlog: linesFor("a"), env: { GATEWAY: url }, config: { ...settings, gates } });
    writeFiles(site.checkout, { ".env": `GATEWAY=${url}\n` });
    await site.run();
    expect(site.landed()).toEqual(["a"]);
  });

  test.each(["PORT=", "BASE_URL=http://localhost:"])("a gate can listen on the port that %s names", async (name) => {
    const { port } = await ownersServer("Welcome");
    const site = night({
      files,
      backlog: linesFor("good", "broken"),
      builders: { broken: "echo Broken > page" },
      config: { sandbox, copy: [".env"], gates: { e2e: `${serve(port)}; node get.cjs ${port} | grep Welcome` } },
    });
    writeFiles(site.checkout, { ".env": `${name}${port}\n` });
    await site.run();
    expect([site.landed(), site.events("task.failed")[0].task]).toEqual([["good"], "broken"]);
  });

  test("a gate that would reuse the owner's server on a named port gets its own", async () => {
    const { port } = await ownersServer("Welcome");
    const site = night({
      files,
      backlog: linesFor("good", "broken", "crashes"),
      builders: { broken: "echo Broken > page", crashes: "echo 'process.exit(1)' > serve.cjs" },
      config: { sandbox, copy: [".env"], gates: { e2e: reuseOrServe(port) }, limits: { attempts: 1 } },
    });
    writeFiles(site.checkout, { ".env": `BASE_URL=http://localhost:${port}\n` });
    await site.run();
    expect([site.landed(), site.events("task.failed").length]).toEqual([["good"], 2]);
  });

  test("doctor names a port that a gate misses, and a night files no repair for it", async () => {
    const { port } = await ownersServer("Gateway");
    const site = night({ files, backlog: linesFor("a"), config: { sandbox, gates: { test: `node get.cjs ${port}` } } });
    expect((await site.cli("doctor")).stdout).toContain(`sandbox: { ports: [${port}] }`);
    const { child, ended } = await site.daemon();
    await expect.poll(() => site.events("trouble.began"), { timeout: 60_000 }).toMatchObject([{ cause: "gates" }]);
    child.kill("SIGINT");
    await ended;
    expect([site.events("task.filed"), site.events("task.failed")]).toEqual([[], []]);
  });

  const postgres = { image: "postgres", hosts: [], env: {} };
  test.skipIf(serviceProblem(postgres))("each of two lanes, and each gate, gets a PostgreSQL of its own", async () => {
    const sql = (text) => `psql -h 127.0.0.1 -U postgres -qAt -v ON_ERROR_STOP=1 -c "${text}"`;
    const builder = (id, other) =>
      [
        sql(`create table lanes as select '${id}' as id`),
        `touch $MARKS/${id}`,
        awaitMark(other),
        `${sql("select id from lanes")} > ${id}.txt`,
      ].join("; ");
    const site = night({
      backlog: linesFor("a", "b"),
      builders: { a: builder("a", "b"), b: builder("b", "a") },
      config: { sandbox, services: writeServices([postgres]), gates: { test: sql("create table lanes ()") } },
    });
    await site.run();
    expect([site.onBranch("a.txt"), site.onBranch("b.txt"), site.events("task.failed")]).toEqual(["a", "b", []]);
  });
});

const daemonLog = (site) =>
  readdirSync(`${site.state}/logs`, { recursive: true })
    .filter((name) => /daemon.*\.\w+$/.test(name))
    .map((name) => readFileSync(`${site.state}/logs/${name}`, "utf8"))
    .join("");

describe("on a shared loopback", () => {
  test("gates that listen take turns, and no task is charged for a clash", async () => {
    const { port, close } = await ownersServer("");
    await close();
    const gates = { e2e: `set -e; ${serve(port)}; sleep 0.3; node get.cjs ${port} | cmp - page; pkill -P $!; wait` };
    const builders = {
      "*": "echo $NIGHTMILL_TASK > page; nightmill check || touch $MARKS/red; git checkout page; touch $NIGHTMILL_TASK",
    };
    const site = night({ files, backlog: linesFor("a", "b", "c"), builders, config: { lanes: 3, gates } });
    await site.run();
    expect([site.landed().length, site.hasMark("red"), site.events("task.failed")]).toEqual([3, false, []]);
    expect((await site.cli("doctor", "--quick")).stdout).toMatch(/loopback +shared/);
  });

  test("a pass does not count if another server had the gate's port", async () => {
    const { port, close } = await ownersServer("Welcome");
    const gate = `${serve(port)}; node get.cjs ${port} > $MARKS/page; pkill -P $!; wait; grep Welcome $MARKS/page`;
    const config = { gates: { e2e: { run: gate, exclusive: true } }, limits: { attempts: 1 } };
    const site = night({ files, backlog: linesFor("a"), builders: { a: "echo Broken > page" }, config });
    const { ended } = await site.daemon("--until-idle");
    await eventually(() => site.mark("page") === "Welcome" && site.events("review.skipped").length > 0);
    await close();
    await ended;
    expect([site.landed(), site.events("task.failed").length]).toEqual([[], 1]);
  });

  test.skipIf(!hasSandbox || process.platform !== "linux")(
    "a gate waits for a server that it would reuse to stop",
    async () => {
      const { port, close } = await ownersServer("Welcome");
      const site = night({
        files,
        backlog: linesFor("broken"),
        builders: { broken: "echo Broken > page" },
        config: { sandbox, gates: { e2e: reuseOrServe(port) }, limits: { attempts: 1 } },
      });
      writeFiles(site.marks, { "bin/pasta": "#!/bin/sh\nexit 1\n" });
      site.env.PATH = `${site.marks}/bin:${site.env.PATH}`;
      const { ended } = await site.daemon("--until-idle");
      await eventually(() => site.landed().length > 0 || /gate waits for its port/.test(daemonLog(site)));
      await close();
      await ended;
      expect([site.landed(), site.events("task.failed").length]).toEqual([[], 1]);
    },
  );

  test.skipIf(process.platform !== "linux")("doctor lists the named ports that are in use", async () => {
    const { port } = await ownersServer("Welcome");
    const site = night({ files, config: { copy: [".env"] } });
    writeFiles(site.checkout, { ".env": `BASE_URL=http://localhost:${port}\n` });
    expect((await site.cli("doctor", "--quick")).stdout).toContain(`at port ${port}`);
  });

  test("a service is started for each gate and stopped after it", async () => {
    const services = {
      store: { run: "echo >> $MARKS/starts; touch $MARKS/up; exec sleep 600", ready: "test -e $MARKS/up" },
    };
    const site = night({ backlog: linesFor("a"), config: { services, gates: { test: "rm $MARKS/up" } } });
    await site.run();
    expect([site.landed(), site.mark("starts").length, processesWith(site.root)]).toEqual([["a"], 2, []]);
  });

  test("doctor names a service that does not start", async () => {
    const services = { store: { run: "echo no such table; exit 3", ready: "false" } };
    const site = night({ backlog: linesFor("a"), config: { services } });
    expect((await site.cli("doctor")).stdout).toMatch(/service store exited with 3/);
  });
});

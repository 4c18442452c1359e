import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { AlertTracker } from "../../../../ops/commands/run/notify/alert-tracker.ts";
import { detectShape, postWebhook } from "../../../../ops/commands/run/notify/webhook.ts";
import { eventually, linesFor, night } from "../../../support/night.ts";
import { scratchFolder, writeFiles } from "../../../support/scratch.ts";

/** A webhook on loopback. `/broken` answers with an error. */
async function webhook() {
  const posts = [];
  const server = createServer(async (request, response) => {
    posts.push({ path: request.url, headers: request.headers, body: await text(request) });
    response.writeHead(request.url === "/broken" ? 500 : 200).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { posts, url: `http://127.0.0.1:${server.address().port}` };
}

const TO_FILE = { command: '{ echo "$NIGHTMILL_EVENT $NIGHTMILL_TITLE"; cat; } >> $MARKS/told' };

test("the scheduled report is kept and delivered, each landing once, and a failing sink stops nothing", async () => {
  const { posts, url } = await webhook();
  const notify = [{ webhook: `${url}/broken` }, { command: "exit 3" }, { webhook: `${url}/topic` }, TO_FILE];
  const site = night({ backlog: linesFor("a"), config: { notify, schedule: { report: "* * * * * *" } } });
  const daemon = await site.daemon();
  const reports = () => posts.filter(({ path }) => path === "/topic").map(({ body }) => body);
  await eventually(() =>
    reports()
      .slice(0, -1)
      .some((report) => report.includes("1 landed")),
  );
  await site.cli("stop");
  const { code, stderr } = await daemon.ended;
  expect([code, site.landed()]).toEqual([0, ["a"]]);
  expect(reports().filter((report) => report.includes("1 landed"))).toHaveLength(1);
  expect(site.mark("told")).toMatch(/^report Nightmill: checkout\n/);
  expect(stderr).toMatch(/Could not notify the webhook at 127.0.0.1:\d+: It answered with status 500/);
  expect(stderr).toContain("Could not notify the notify command: It exited with 3");
  const kept = readdirSync(join(site.state, "reports")).map((name) =>
    readFileSync(join(site.state, "reports", name), "utf8"),
  );
  expect(kept.filter((report) => report.includes("## Landed"))).toHaveLength(1);
});

test("a failed deploy is notified once, also to a desktop that a reload added", async () => {
  const bin = scratchFolder();
  writeFiles(bin, {
    "notify-send": `#!/bin/sh\nprintf '%s\\n' "$@" >> ${bin}/shown\n`,
    osascript: `#!/bin/sh\nprintf '%s\\n' "$@" >> ${bin}/shown\n`,
  });
  const site = night({ env: { PATH: `${bin}:${process.env.PATH}` } });
  const daemon = await site.daemon();
  site.setConfig({ notify: ["desktop", TO_FILE], deploy: { run: "exit 1", rollback: "true" } });
  await site.cli("reload");
  await site.cli("add", "Do a id:a");
  await eventually(() => site.hasMark("told"));
  await site.cli("stop");
  await daemon.ended;
  expect(site.mark("told")).toMatch(
    /^stopped Nightmill needs you: checkout\nDeploys have stopped: .*\n→ .*nightmill resume.*\n$/,
  );
  expect(readFileSync(join(bin, "shown"), "utf8")).toMatch(/--\nNightmill needs you: checkout\nDeploys have stopped/);
});

test("a red base is notified once, however often it is gated, and not again after a restart", async () => {
  const site = night({
    backlog: linesFor("a"),
    config: { notify: [TO_FILE], gates: { test: "false" }, limits: { attempts: 1 } },
  });
  await site.run();
  site.pushElsewhere({ "other.txt": "x" }, "Move the branch");
  await site.run();
  expect(site.events("base.red").length).toBeGreaterThan(1);
  expect(site.mark("told").match(/main is red/g)).toHaveLength(1);
});

test("an expired login is notified once for its pool, and again only after it has worked", () => {
  const alertTracker = new AlertTracker({});
  const alertFor = (agent, kind) => {
    const facts = () => ({ records: { factory: { outages: { [agent]: { kind, reason: "Expired" } } } } });
    return alertTracker.alertFor({ kind: "build.finished", agent, pool: "claude", outcome: { kind } }, facts)?.reason;
  };
  const calls = [
    ["haiku", "needs-login"],
    ["opus", "needs-login"],
    ["haiku", "unavailable"],
    ["haiku", "needs-login"],
    ["opus", "finished"],
    ["opus", "needs-login"],
  ];
  expect(calls.map(([agent, kind]) => alertFor(agent, kind) ?? "")).toEqual([
    "haiku is out: Expired",
    "",
    "",
    "",
    "",
    "opus is out: Expired",
  ]);
});

test("each webhook gets its own shape, within its limit, with nobody mentioned", async () => {
  const { posts, url } = await webhook();
  const message = {
    kind: "stopped",
    title: "Nightmill: café",
    summary: "",
    text: `<!channel> @everyone \`\`\` ${"é".repeat(5000)}`,
  };
  for (const shape of ["ntfy", "slack", "discord"])
    await postWebhook(url.replace("//", "//me:p%40ss@"), shape, message, AbortSignal.timeout(60_000));
  const [ntfy, slack, discord] = posts;
  expect(ntfy.headers).toMatchObject({
    title: "=?UTF-8?B?TmlnaHRtaWxsOiBjYWbDqQ==?=",
    priority: "high",
    authorization: `Basic ${btoa("me:p@ss")}`,
  });
  expect(Buffer.byteLength(ntfy.body)).toBeLessThan(4096);
  expect(JSON.parse(slack.body).text).toContain("```\n&lt;!channel&gt; @everyone '''");
  expect(JSON.parse(discord.body).allowed_mentions).toEqual({ parse: [] });
  expect(JSON.parse(discord.body).content.length).toBeLessThan(2000);
  const urls = [
    "https://hooks.slack.com/services/x",
    "https://discord.com/api/webhooks/x",
    "https://ntfy.example.org/x",
  ];
  expect(urls.map(detectShape)).toEqual(["slack", "discord", "ntfy"]);
});

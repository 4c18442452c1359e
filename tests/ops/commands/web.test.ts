import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { linesFor, night } from "../../support/night.ts";
import { startWebServer } from "../support/web-server.ts";

/** Not `fetch`, which does not let a test set Host. */
async function ask(url, { headers = {}, body } = {}) {
  const [response] = await once(request(url, { method: body ? "POST" : "GET", headers }).end(body), "response");
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

test("every request needs the token, this host and this origin", async () => {
  const site = night({ backlog: linesFor("a") });
  const url = await startWebServer(site);
  const { origin, hostname } = new URL(url);
  const pause = (headers, base = url) => ask(`${base}api/request`, { headers, body: '{"kind":"pause"}' });
  const refused = await Promise.all([
    ask(`${origin}/`),
    ask(`${origin}/api/backlog`),
    ask(`${url.slice(0, -2)}/api/backlog`),
    ask(url, { headers: { host: "elsewhere.test" } }),
    pause({}),
    pause({ origin: "http://127.0.0.1:1" }),
    pause({ origin }, `${origin}/wrong/`),
  ]);
  expect(refused.map(({ status }) => status)).toEqual(Array(7).fill(403));
  expect((await site.json("status")).daemon.paused).toBe(false);
  expect((await pause({ origin })).status).toBe(200);
  expect((await site.json("status")).daemon.paused).toBe(true);

  expect(hostname).toBe("127.0.0.1");
  expect((await ask(url)).headers).toMatchObject({
    "referrer-policy": "no-referrer",
    "x-frame-options": "DENY",
    "cache-control": "no-store",
  });
  expect(new URL(await startWebServer(site)).pathname).not.toBe(new URL(url).pathname);
});

test("bad input gets an answer that says what is wrong", async () => {
  const site = night({ backlog: linesFor("coupons") });
  const url = await startWebServer(site);
  const post = (body) => ask(`${url}api/request`, { headers: { origin: new URL(url).origin }, body });
  expect(await post("{")).toMatchObject({ status: 400 });
  expect(await post('{"kind":"stop"}')).toMatchObject({ status: 400 });
  expect(await post(JSON.stringify({ kind: "add", text: "x".repeat(140_000) }))).toMatchObject({ status: 413 });
  expect((await ask(`${url}api/task?id=cuopons`)).text).toContain("Did you mean");
  expect((await ask(`${url}api/morning?since=soon`)).text).toContain("Give a time ago");
  expect((await ask(`${url}api/log?id=coupons&index=length`)).text).toBe('{"text":null}');
  expect(await site.cli("web", "--port", "http")).toMatchObject({ code: 2 });
  expect(await site.cli("web", "--port", new URL(url).port)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("EADDRINUSE"),
  });
});

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { postWebhook } from "../../../../ops/commands/run/notify/webhook.ts";
import { eventually, night } from "../../../support/night.ts";
import { scratchFolder } from "../../../support/scratch.ts";

/** A reserved name that only the test's proxy can resolve. */
const HOST = "hooks.test";
const MESSAGE = { kind: "report", title: "Nightmill", text: "1 landed", summary: "1 landed" } as const;
const post = (url) => postWebhook(url, "ntfy", MESSAGE, AbortSignal.timeout(30_000));

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return server.address().port;
}

/** It answers plain requests itself. It leads each tunnel to `tunnelPort`, or without one refuses. */
async function startProxy(tunnelPort = 0) {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push(`${request.method} ${request.url}`);
    response.end();
  }).on("connect", (request, socket) => {
    seen.push(`CONNECT ${request.url} ${request.headers["proxy-authorization"]}`);
    socket.on("error", () => {});
    if (!tunnelPort) return void socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(connect(tunnelPort, "127.0.0.1").on("error", () => {})).pipe(socket);
  });
  return { seen, address: `127.0.0.1:${await listen(server)}` };
}

function setProxyVariables(values) {
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries<string>(values)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

test("the daemon delivers a webhook through HTTPS_PROXY, with the proxy's login", async () => {
  const folder = scratchFolder();
  const [key, cert] = [join(folder, "key"), join(folder, "cert")];
  const subject = ["-subj", `/CN=${HOST}`, "-addext", `subjectAltName=DNS:${HOST}`];
  const request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", cert, ...subject];
  execFileSync("openssl", request, { stdio: "ignore" });
  const posts = [];
  const webhook = createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, async (incoming, response) => {
    posts.push([incoming.url, await text(incoming)]);
    response.end();
  });
  const proxy = await startProxy(await listen(webhook));
  const site = night({
    config: { notify: [{ webhook: `https://${HOST}/topic` }], schedule: { report: "* * * * * *" } },
    env: { HTTPS_PROXY: `http://me:word@${proxy.address}`, NODE_EXTRA_CA_CERTS: cert },
  });
  await site.daemon();
  await eventually(() => posts.length > 0);
  expect(posts[0]).toEqual(["/topic", expect.stringMatching(/\w/)]);
  expect(proxy.seen[0]).toBe(`CONNECT ${HOST}:443 Basic ${btoa("me:word")}`);
});

test("plain HTTP goes to a proxy that is named without a scheme, but never for a webhook on this machine", async () => {
  const [proxy, local] = [await startProxy(), await startProxy()];
  setProxyVariables({ http_proxy: proxy.address });
  await post(`http://${HOST}/topic`);
  await post(`http://${local.address}/topic`);
  expect([proxy.seen, local.seen]).toEqual([[`POST http://${HOST}/topic`], ["POST /topic"]]);
});

test("a proxy's refusal is named, and so is a variable that is no URL, without its password", async () => {
  setProxyVariables({ HTTPS_PROXY: `http://${(await startProxy()).address}` });
  await expect(post(`https://${HOST}/topic`)).rejects.toThrow("407");
  setProxyVariables({ HTTPS_PROXY: "http://me:hunter22@:x" });
  await expect(post(`https://${HOST}/topic`)).rejects.toThrow(/^HTTPS_PROXY is not a URL(?!.*hunter22)/);
});

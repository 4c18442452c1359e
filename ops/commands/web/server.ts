import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { type HttpBindings, serve } from "@hono/node-server";
import { Hono, type MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { UserError } from "../../../common/errors.ts";
import type { Paths } from "../../../config/paths.ts";
import { renderPageHtml } from "../../web/html.ts";
import { createApi } from "./api.ts";

const LOOPBACK = "127.0.0.1";

/**
 * Serves the page, and returns its address. The token is the first part of every path and not a cookie, because a
 * browser sends a cookie to every port of the host, and a builder may listen on one.
 */
export async function servePage(paths: Paths, port: number): Promise<string> {
  const token = randomBytes(24).toString("base64url");
  const page = await renderPageHtml();
  const app = new Hono<{ Bindings: HttpBindings }>()
    .use(secureHeaders({ xFrameOptions: "DENY", strictTransportSecurity: false }), requireToken(token))
    .get(`/${token}`, (context) => context.redirect(`/${token}/`))
    .get(`/${token}/`, (context) => context.html(page))
    .route(`/${token}/api`, createApi(paths));
  const server = serve({ fetch: app.fetch, hostname: LOOPBACK, port });
  await once(server, "listening").catch((error) => {
    throw new UserError(`Port ${port} cannot be used (${error.code}). Give another with --port, or leave that out.`);
  });
  return `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/${token}/`;
}

function requireToken(token: string): MiddlewareHandler {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return async (context, next) => {
    const { host = "", origin } = context.req.header();
    // Any port, so that an SSH tunnel works; any other host name would be DNS rebinding.
    const isLocal = /^(127\.0\.0\.1|localhost)(:\d+)?$/.test(host);
    const isOwn = origin === undefined ? context.req.method === "GET" : origin === `http://${host}`;
    const hasToken = timingSafeEqual(digest(context.req.path.split("/")[1] ?? ""), digest(token));
    if (!isLocal || !isOwn || !hasToken) return context.text("Use the address that `nightmill web` printed.\n", 403);
    context.header("Cache-Control", "no-store");
    return next();
  };
}

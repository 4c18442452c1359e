// A scripted service that renews logins, and made-up logins that need it.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { CLAUDE_LOGIN } from "./clis.ts";

const TEN_DAYS_S = 864_000;
const jwt = (claims: object): string => `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.made-up`;
const accessToken = (lifeS: number, number = 0): string => jwt({ exp: Math.round(Date.now() / 1000) + lifeS, number });

export const codexLogin = (lifeS = TEN_DAYS_S) => ({
  ".codex/auth.json": JSON.stringify({
    auth_mode: "chatgpt",
    last_refresh: new Date(Date.now() - 86_400_000).toISOString(),
    tokens: { id_token: jwt({}), access_token: accessToken(lifeS), refresh_token: "refresh-0", account_id: "owner" },
  }),
});

export function renewableClaudeLogin() {
  const { claudeAiOauth } = JSON.parse(CLAUDE_LOGIN[".claude/.credentials.json"]);
  return {
    ".claude/.credentials.json": JSON.stringify({ claudeAiOauth: { ...claudeAiOauth, refreshToken: "made-up" } }),
  };
}

/** Each of Codex's refresh tokens works once. Claude Code's address is fixed, so it gets this as a proxy that is down. */
export async function startTokenService() {
  const state = { isDown: false, received: [] as string[], renewals: 0 };
  const server = createServer(async (request, response) => {
    const send = (status: number, body: object) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (request.url !== "/token") return send(404, {});
    const { refresh_token } = (await json(request)) as { refresh_token: string };
    if (state.isDown) return send(503, {});
    state.received.push(refresh_token);
    if (refresh_token !== `refresh-${state.renewals}`) return send(401, { error: { code: "refresh_token_reused" } });
    const number = ++state.renewals;
    // Long enough for another lane to send the same token, unless something keeps it from that.
    await sleep(500);
    send(200, { access_token: accessToken(TEN_DAYS_S, number), refresh_token: `refresh-${number}` });
  });
  server.on("connect", (_, socket) => socket.on("error", () => {}).end("HTTP/1.1 503 Service Unavailable\r\n\r\n"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const env = { CODEX_REFRESH_TOKEN_URL_OVERRIDE: `${url}/token`, HTTPS_PROXY: url, NO_PROXY: "127.0.0.1" };
  /** Turns the settings of a Codex agent with a key into those of one with a login. */
  const onLogin = ({ command, ...agent }: { command?: string }) => ({
    ...agent,
    command: `${command} -c 'chatgpt_base_url="${url}"'`,
    env: ["CODEX_REFRESH_TOKEN_URL_OVERRIDE"],
  });
  return { state, env, onLogin };
}

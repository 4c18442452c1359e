// A ChatGPT login's refresh token works once, and Codex takes no lock. Lanes that renew together would spend it twice.
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE_MS } from "../../common/duration.ts";
import { withEmptyFolder } from "../../common/empty-folder.ts";
import type { AdapterResult, AgentCall } from "./agent.ts";
import { cliHome, readAuth, setup } from "./codex-setup.ts";
import { findLogin } from "./login.ts";
import { type LaunchSpec, notStarted, runAgent } from "./run.ts";

/** Codex renews by itself once the access token has less than five minutes left. */
const OWN_RENEWAL_MS = 6 * MINUTE_MS;
/** A token that lives shorter than a run would otherwise be renewed before every run. */
const RENEWED_LATELY_MS = 10 * MINUTE_MS;
const RENEWAL_LIMIT_MS = 30_000;
const LOCK_POLL_MS = 100;

type Launch = Pick<LaunchSpec, "args" | "access">;

/** Runs Codex on a login that outlasts the run. `launch` has the options that every start of Codex needs. */
export async function withFreshLogin(
  call: AgentCall,
  launch: Launch,
  run: () => Promise<AdapterResult>,
): Promise<AdapterResult> {
  if (findLogin(call.agent, setup)?.metered !== false) return run();
  while (isRenewalDue(call)) {
    if (call.signal?.aborted) return notStarted({ kind: "stopped" });
    const unlock = await tryLock();
    if (!unlock) {
      await sleep(LOCK_POLL_MS);
      continue;
    }
    try {
      if (isRenewalDue(call)) await renew(call, launch);
      // The run will try for itself, and say what is wrong. The others wait until it succeeds or ends.
      if (lifeLeftMs() < OWN_RENEWAL_MS) return await run();
      break;
    } finally {
      await unlock().catch(() => {});
    }
  }
  const before = readAuth()?.tokens?.access_token;
  const result = await run();
  // The owner's own session, which takes no lock, may have renewed it first.
  const wasRenewed = result.outcome.kind === "needs-login" && readAuth()?.tokens?.access_token !== before;
  const reason = "The login was renewed elsewhere during the run";
  return wasRenewed ? { ...result, outcome: { kind: "unavailable", reason, mayNeedLogin: true } } : result;
}

function lifeLeftMs(): number {
  try {
    const [, claims = ""] = readAuth()?.tokens?.access_token?.split(".") ?? [];
    const { exp = Number.POSITIVE_INFINITY } = JSON.parse(Buffer.from(claims, "base64url").toString());
    return exp * 1000 - Date.now();
  } catch {
    return Number.POSITIVE_INFINITY;
  }
}

function isRenewalDue({ limits }: AgentCall): boolean {
  const isRecent = Date.now() - Date.parse(readAuth()?.last_refresh ?? "") < RENEWED_LATELY_MS;
  return lifeLeftMs() < OWN_RENEWAL_MS + (isRecent ? 0 : limits.totalMs);
}

/** The lock is a file, because the daemons of several repositories share one login. */
async function tryLock(): Promise<(() => Promise<void>) | undefined> {
  const { lock } = (await import("proper-lockfile")).default;
  try {
    // Not auth.json's own: with auth.json.lock in its way, Codex renews the login and then fails to store it.
    return await lock(join(cliHome(), "nightmill-renewal"), { realpath: false, onCompromised: () => {} });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ELOCKED") return undefined;
    throw error;
  }
}

/** Has Codex's app server renew the login, which calls no model. */
function renew(call: AgentCall, { args, access }: Launch): Promise<unknown> {
  const requests = [
    { id: 1, method: "initialize", params: { clientInfo: { name: "nightmill", version: "1" } } },
    { method: "initialized" },
    // Within its own margin Codex renews unasked, and asking would renew a second time.
    { id: 2, method: "account/read", params: { refreshToken: lifeLeftMs() > OWN_RENEWAL_MS - MINUTE_MS } },
  ];
  const createParser: LaunchSpec["createParser"] = () => ({
    async runProtocol(stdin, stdout) {
      stdin.write(requests.map((request) => `${JSON.stringify(request)}\n`).join(""));
      for await (const line of createInterface({ input: stdout })) if (JSON.parse(line).id === 2) return;
    },
  });
  // A stop is not passed on: a kill between the answer and the write would lose the only valid token.
  const limited = { ...call, limits: { totalMs: RENEWAL_LIMIT_MS }, signal: undefined };
  return withEmptyFolder((cwd) => runAgent(limited, { args: ["app-server", ...args], access, cwd, createParser }));
}

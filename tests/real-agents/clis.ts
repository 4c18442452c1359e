// Each real CLI, set up to talk to the scripted service, and that service's error responses.
import { join } from "node:path";
import { expect } from "vitest";
import { type Step, TOKENS } from "./model-server.ts";

export const PROGRAMS = join(import.meta.dirname, "node_modules/.bin");
export const CLIS = ["claude", "codex", "gemini", "acp"] as const;
export type Cli = (typeof CLIS)[number];

export const KEY = "dummy-key-0123456789";
export const RESET_IN_S = 3 * 24 * 3600;
/** The list price of one scripted response from Claude Sonnet 4.5. */
export const CLAUDE_USD = (TOKENS.input * 3 + TOKENS.cached * 0.3 + TOKENS.output * 15) / 1e6;

/** The same for Gemini 2.5 Pro. */
export const GEMINI_USD = (TOKENS.input * 1.25 + TOKENS.cached * 0.125 + TOKENS.output * 10) / 1e6;

/** Codex's default model changes with its version, so only the sign of its cost is known. */
export function costOf(cli: Cli, responses: number) {
  if (cli === "codex") return expect.toSatisfy((usd) => usd > 0);
  return expect.closeTo(responses * (cli === "claude" ? CLAUDE_USD : GEMINI_USD), 8);
}

export const tokensOf = (responses: number) => ({
  inputTokens: responses * TOKENS.input,
  cachedTokens: responses * TOKENS.cached,
  outputTokens: responses * TOKENS.output,
});

/** The owner's environment. It holds every key, but an agent gets only what its `env` names. */
export const ownerEnvironment = (url: string) => ({
  ANTHROPIC_BASE_URL: url,
  ANTHROPIC_API_KEY: KEY,
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  CODEX_API_KEY: KEY,
  GOOGLE_GEMINI_BASE_URL: url,
  GEMINI_API_KEY: KEY,
});

/** Claude Code reports usage limits only on a subscription, so it gets a made-up login and no key. */
export const CLAUDE_LOGIN = {
  ".claude/.credentials.json": JSON.stringify({
    claudeAiOauth: {
      accessToken: "dummy-login",
      expiresAt: Date.now() + 86_400_000,
      scopes: ["user:inference", "user:profile"],
      subscriptionType: "max",
    },
  }),
};

/** The `agents` of a config. */
export function agentSettings(url: string) {
  const provider = `{name="scripted",base_url="${url}/v1",wire_api="responses",requires_openai_auth=true}`;
  const google = { model: "gemini-2.5-pro", env: ["GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"] };
  return {
    claude: {
      cli: "claude",
      model: "claude-sonnet-4-5",
      env: ["ANTHROPIC_BASE_URL", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"],
    },
    codex: {
      cli: "codex",
      command: `codex -c model_provider=scripted -c 'model_providers.scripted=${provider}' -c analytics.enabled=false`,
      env: ["CODEX_API_KEY"],
    },
    gemini: { cli: "gemini", ...google },
    acp: { cli: "acp", command: "gemini --acp --skip-trust", ...google },
  };
}

export function claudeQuota(status: string, weekUsed: number, more = {}) {
  const reset = String(Math.round(Date.now() / 1000) + RESET_IN_S);
  const fields = {
    status,
    reset,
    "representative-claim": "seven_day",
    "7d-utilization": String(weekUsed),
    "7d-reset": reset,
  };
  const named = Object.entries({ ...fields, ...more }).map(([name, value]) => [
    `anthropic-ratelimit-unified-${name}`,
    value,
  ]);
  return Object.fromEntries(named);
}

export function usageLimit(cli: Cli): Step {
  if (cli === "claude") {
    const body = { type: "error", error: { type: "rate_limit_error", message: "Rate limited" } };
    return { status: 429, body, headers: claudeQuota("rejected", 1) };
  }
  if (cli === "codex") {
    const resets_at = Math.round(Date.now() / 1000) + RESET_IN_S;
    return { status: 429, body: { error: { type: "usage_limit_reached", plan_type: "plus", resets_at } } };
  }
  const message = `You have exhausted your capacity on this model. Your quota will reset after ${RESET_IN_S / 3600}h0m0s.`;
  const details = [
    {
      "@type": "type.googleapis.com/google.rpc.ErrorInfo",
      reason: "QUOTA_EXHAUSTED",
      domain: "cloudcode-pa.googleapis.com",
    },
    { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: `${RESET_IN_S}s` },
  ];
  return { status: 429, body: { error: { code: 429, status: "RESOURCE_EXHAUSTED", message, details } } };
}

/** An HTTP 400 in a shape that all three CLIs read. */
export const refusal = (message: string, code: string | number = 400): Step => ({
  status: 400,
  body: { type: "error", error: { code, type: "invalid_request_error", status: "INVALID_ARGUMENT", message } },
});

/** A usage limit of the model that was asked for, and not of the account. */
export function modelLimit(cli: Cli): Step {
  const limit = usageLimit(cli);
  if (cli === "claude")
    return { ...limit, headers: claudeQuota("rejected", 0.4, { "representative-claim": "seven_day_opus" }) };
  const headers = { "x-codex-active-limit": "codex_big", "x-codex-big-limit-name": "GPT-Big" };
  return cli === "codex" ? { ...limit, headers } : limit;
}

/** Shell text that uses a core for this long, and prints and writes nothing. */
export const busyFor = (seconds: number): string =>
  `node -e 'for (const end = Date.now() + ${seconds * 1000}; Date.now() < end; );'`;

export const BAD_LOGIN: Step = {
  status: 401,
  body: {
    error: { code: 401, type: "authentication_error", status: "UNAUTHENTICATED", message: "Invalid credentials" },
  },
};

/** A gate that wants a greeting to be right, and whose first line of output is too far back for a prompt. */
export const LONG_GATE =
  'test ! -e greeting || grep -qx hello greeting || { echo "ONLY-IN-LOG-$((6 * 7))"; seq 100000 101500; exit 1; }';

export const logNamedIn = (request: string): string => /The full log: (\S+?\.log)(?!s)/.exec(request)[1];

/** How a model on this CLI gives an answer that has a schema. */
export const answerFrom = (cli, input) =>
  cli === "claude" ? { tool: "StructuredOutput", input } : { say: JSON.stringify(input) };

/** The tools that each CLI offers for a folder that it may only read, and how a model reads a file with them. */
export const READS = {
  claude: {
    tools: ["Glob", "Grep", "Read", "StructuredOutput"],
    step: (file_path) => ({ tool: "Read", input: { file_path } }),
  },
  codex: {
    tools: ["exec_command", "write_stdin"],
    step: (file) => ({ tool: "exec_command", input: { cmd: `touch wrote; cat ${file}` } }),
  },
  gemini: {
    tools: ["glob", "grep_search", "list_directory", "read_file"],
    step: (file_path) => ({ tool: "read_file", input: { file_path } }),
  },
};

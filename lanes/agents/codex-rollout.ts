import { join } from "node:path";
import { DAY_MS } from "../../common/duration.ts";
import type { QuotaReading, Session } from "../../ledger/events/agent-run.ts";
import { listFolder } from "./cli-files.ts";
import { cliHome } from "./codex-setup.ts";
import { FileFollower } from "./file-follower.ts";
import type { Tokens } from "./prices.ts";
import type { RunRecorder } from "./recorder.ts";

/** Codex's token counts, under its own names. */
export type Totals = NonNullable<Session["carried"]>;

interface QuotaWindow {
  used_percent: number;
  window_minutes?: number;
  resets_at?: number;
}
interface RateLimits {
  limit_id?: string;
  primary?: QuotaWindow;
  secondary?: QuotaWindow;
  credits?: { has_credits?: boolean };
}
interface Entry {
  timestamp: string;
  type: string;
  payload?: {
    type?: string;
    model?: string;
    usage?: Totals;
    info?: { total_token_usage?: Totals };
    rate_limits?: RateLimits;
  };
}

const WEEK_MINUTES = 7 * 24 * 60;

/** Follows Codex's session file. Only this file has the model, the quota, and the tokens of each response. */
export class Rollout {
  /** The conversation's token counts so far. */
  totals?: Totals;
  responses = 0;
  readonly #recorder: RunRecorder;
  readonly #file: FileFollower<Entry>;
  readonly #startedAt = Date.now();
  #hasRecords = false;
  #callsTool = false;

  constructor(recorder: RunRecorder, carried?: Totals) {
    this.totals = carried;
    this.#recorder = recorder;
    this.#file = new FileFollower(() => recorder.session && findRollout(recorder.session.id));
  }

  readNew(): void {
    for (const entry of this.#file.readNew()) {
      if (Date.parse(entry.timestamp) >= this.#startedAt) this.#read(entry);
      else this.totals = entry.payload?.info?.total_token_usage ?? this.totals;
    }
  }

  #read({ type, payload = {} }: Entry): void {
    const recorder = this.#recorder;
    // Codex prints nothing while the model reasons or waits for a command.
    recorder.recordProgress();
    if (type === "turn_context") recorder.model = payload.model;
    if (type === "response_item" && payload.type?.endsWith("_call")) this.#callsTool = true;
    // This entry comes before the response's tools run, so a run can be stopped before its next request.
    if (type === "token_usage_record" && payload.usage) {
      this.#hasRecords = true;
      this.#recordResponse(tokensBetween(undefined, payload.usage), payload.model);
    }
    if (payload.type !== "token_count") return;
    recorder.quota = quotaOf(payload.rate_limits ?? {}) ?? recorder.quota;
    // Only a subscription has a quota.
    if (recorder.quota) recorder.meter.seenMetered ??= false;
    if (recorder.quota?.overage) recorder.meter.recordOverage();
    const totals = payload.info?.total_token_usage;
    // Older versions write only these running totals.
    if (totals && !this.#hasRecords) this.#recordResponse(tokensBetween(this.totals, totals));
    this.totals = totals ?? this.totals;
  }

  #recordResponse(tokens: Tokens, model = this.#recorder.model): void {
    this.responses += 1;
    this.#recorder.responded = true;
    this.#recorder.meter.recordResponse(String(this.responses), { ...tokens, model }, this.#callsTool);
    this.#callsTool = false;
  }
}

export function tokensBetween(before: Totals | undefined, after: Totals): Tokens {
  const increase = (name: string): number => Math.max(0, Number(after[name] ?? 0) - Number(before?.[name] ?? 0));
  const cached = increase("cached_input_tokens");
  const input = Math.max(0, increase("input_tokens") - cached);
  const cacheWrites = Math.min(input, increase("cache_write_input_tokens"));
  return { input, cacheWrites, cached, output: increase("output_tokens") };
}

/** Session files are in one folder per local day, and a session id starts with its creation time. */
function findRollout(id: string): string | undefined {
  const madeAt = Number.parseInt(id.replace("-", "").slice(0, 12), 16) || 0;
  return [madeAt, madeAt - DAY_MS, madeAt + DAY_MS]
    .map((time) => join(cliHome(), "sessions", ...new Date(time).toISOString().slice(0, 10).split("-")))
    .flatMap((day) => listFolder(day).map((name) => join(day, name)))
    .find((file) => file.endsWith(`${id}.jsonl`));
}

function quotaOf({ limit_id, primary, secondary, credits }: RateLimits): QuotaReading | undefined {
  // Any other limit is one model's, and says nothing of the pool.
  if ((limit_id ?? "codex") !== "codex") return undefined;
  const windows = Object.entries({ primary, secondary }).flatMap(([name, window]) => {
    if (!window?.resets_at) return [];
    const weekly = (window.window_minutes ?? 0) >= WEEK_MINUTES;
    return { name, weekly, used: window.used_percent / 100, resetsAt: window.resets_at * 1000 };
  });
  // Once a quota window is used up, Codex spends purchased credits without asking.
  const overage = Boolean(credits?.has_credits) && windows.some(({ used }) => used >= 1);
  return windows.length > 0 ? { windows, overage } : undefined;
}

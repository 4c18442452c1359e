import type { AgentOutcome, Usage } from "../../ledger/events/agent-run.ts";
import type { AgentCall } from "./agent.ts";
import { describeUnpriced, isCapped, isMetered, toRefusal } from "./billing.ts";
import { findPrice, type Tokens, usdAtOwnPrice } from "./prices.ts";

/** A run that no cap counts reports its usage only for the page, and so no more often than this. */
const REPORT_EVERY_MS = 15_000;

/** Counts what one run uses while it goes on, prices that, and stops the run once it has spent its allowance. */
export class Meter {
  /** What the run itself has shown about its billing. */
  seenMetered?: boolean;
  /** The CLI was told the allowance. */
  cliStopsItself = false;
  /** Prices a model that the table does not have. */
  standInModel?: string;
  /** The model of a metered run that turned out to have no price. */
  unpricedModel?: string;
  readonly #call: AgentCall;
  readonly #stop: (outcome: AgentOutcome) => void;
  readonly #responses = new Map<string, Tokens & { usd?: number }>();
  readonly #cutOff = new Set<string>();
  #unbilledResponses = 0;
  #isPriceGuessed = false;
  #reportedUsd?: number;
  #report = { at: Number.NEGATIVE_INFINITY, text: "", hasRoom: true };

  constructor(call: AgentCall, stop: (outcome: AgentOutcome) => void) {
    this.#call = call;
    this.#stop = stop;
  }

  /**
   * A later call with the same id replaces this one. `goesOn` says that another request will follow: a run is never
   * stopped at its last response, which is paid for already.
   */
  recordResponse(id: string, tokens: Tokens, goesOn: boolean): void {
    const usd = this.#usdFor(tokens);
    this.#responses.set(id, { ...tokens, usd });
    const { agent } = this.#call;
    if (usd === undefined && tokens.model && isCapped(agent, this.seenMetered)) {
      this.unpricedModel = tokens.model;
      if (goesOn) this.#stop(toRefusal(describeUnpriced(agent, tokens.model)));
    }
    this.#update(goesOn);
  }

  /** The service broke this response off. What it had reported by then may still be billed. */
  recordCutOff(id: string): void {
    this.#cutOff.add(id);
  }

  /** Drops an estimate, once the real figures are to come. */
  forget(id: string): void {
    this.#responses.delete(id);
  }

  /** The CLI's totals for the run, by model. They may include requests that it made on the side. */
  recordTotals(totals: Tokens[]): void {
    const counted = [...this.#responses.values()];
    const rest = (of: Tokens[], less: Tokens[], kind: "input" | "cached" | "output"): number =>
      Math.max(0, sum(of.map((tokens) => tokens[kind])) - sum(less.map((tokens) => tokens[kind])));
    // A stream may name a model otherwise than the totals do, so what is left over is found across all models.
    const model = (totals.find((total) => !counted.some((seen) => seen.model === total.model)) ?? totals[0])?.model;
    const [input = 0, cached = 0, output = 0] = (["input", "cached", "output"] as const).map((kind) =>
      rest(totals, counted, kind),
    );
    const parts = counted.length > 0 ? [{ model, input, cached, output }] : totals;
    for (const [at, part] of parts.entries()) {
      const isEmpty = part.input + part.cached + part.output === 0;
      this.#responses.set(`total ${at}`, { ...part, usd: isEmpty ? 0 : this.#usdFor(part) });
    }
  }

  /** The subscription has run into paid extra usage. What came before the latest response was not billed. */
  recordOverage(): void {
    if (!this.seenMetered) this.#unbilledResponses = Math.max(0, this.#responses.size - 1);
    this.seenMetered = true;
  }

  /** The CLI does not know the model's price, so its own figure is an estimate too. */
  recordGuessedPrice(): void {
    this.#isPriceGuessed = true;
  }

  /** The CLI's own figure for the run so far. */
  recordCost(usd: number, goesOn = false): void {
    this.#reportedUsd = usd;
    this.#update(goesOn);
  }

  /** The usage of the whole run, with any figures that the adapter has only at its end. */
  complete({ inputTokens: input, cachedTokens: cached = 0, outputTokens: output = 0, costUsd, metered }: Usage): Usage {
    if (input !== undefined) this.recordTotals([{ input, cached, output }]);
    this.#reportedUsd = costUsd ?? this.#reportedUsd;
    this.seenMetered ??= metered;
    return this.#usage();
  }

  #usage(): Usage {
    const { agent } = this.#call;
    const responses = [...this.#responses.values()];
    // Dollars that a program reports are billed, unless it is known to be on a subscription.
    const metered = isMetered(agent, this.seenMetered ?? (this.#reportedUsd ? true : undefined));
    const billed = responses.slice(this.#unbilledResponses);
    const prices = billed.flatMap(({ usd }) => usd ?? []);
    const isPriced = prices.length === billed.length ? prices.length > 0 : sum(prices) > 0;
    const estimate = isPriced && metered !== undefined ? sum(prices) : undefined;
    const isEstimateBetter = typeof agent.price === "object" || this.#unbilledResponses > 0;
    const costUsd = isEstimateBetter ? (estimate ?? this.#reportedUsd) : (this.#reportedUsd ?? estimate);
    const lostUsd = sum([...this.#cutOff].map((id) => this.#responses.get(id)?.usd ?? 0));
    return {
      ...(responses.length > 0 && {
        inputTokens: sum(responses.map(({ input }) => input)),
        cachedTokens: sum(responses.map(({ cached }) => cached)),
        outputTokens: sum(responses.map(({ output }) => output)),
      }),
      ...(costUsd !== undefined && { costUsd }),
      ...(lostUsd > 0 && { lostUsd }),
      ...(costUsd && (costUsd !== this.#reportedUsd || this.#isPriceGuessed) && { estimated: true }),
      ...(metered !== undefined && { metered }),
    };
  }

  #usdFor(tokens: Tokens): number | undefined {
    const { price, model } = this.#call.agent;
    if (price) return price === "unknown" ? undefined : usdAtOwnPrice(price, tokens);
    const name = tokens.model ?? model;
    const listed = name ? findPrice(name) : undefined;
    return (listed ?? (this.standInModel ? findPrice(this.standInModel) : undefined))?.usdFor(tokens);
  }

  #update(goesOn: boolean): void {
    const { agent, allowanceUsd = Number.POSITIVE_INFINITY, onUsage } = this.#call;
    const usage = this.#usage();
    const at = performance.now();
    const text = JSON.stringify(usage);
    const isWorthReporting = usage.metered || (goesOn && at - this.#report.at >= REPORT_EVERY_MS);
    if (isWorthReporting && text !== this.#report.text) {
      const model = [...this.#responses.values()].at(-1)?.model;
      this.#report = { at, text, hasRoom: onUsage?.(usage, model) ?? true };
    }
    if (!goesOn || !usage.metered || agent.price === "unknown") return;
    const isOverAllowance = (usage.costUsd ?? 0) >= allowanceUsd;
    // A CLI that stops itself also reports its exact cost, so it gets the chance to. It may price otherwise, though.
    const isLeftToCli = this.cliStopsItself && isOverAllowance;
    if (isLeftToCli) this.cliStopsItself = false;
    else if (isOverAllowance || !this.#report.hasRoom) this.#stop({ kind: "stopped" });
  }
}

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

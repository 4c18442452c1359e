import { stripVTControlCharacters } from "node:util";
import type { AgentOutcome, QuotaReading, Session, Usage } from "../../ledger/events/agent-run.ts";
import type { BuildCall, Call } from "./agent.ts";

const RESULT_LINES = 6;
const LINE_WIDTH = 240;
/** Shorter values are switches such as `1`, and masking them would garble the log. */
const SHORTEST_KEY = 8;

/** What a run has shown so far. An adapter translates its CLI's events into these, so that all logs read alike. */
export class Watch {
  text = "";
  answer?: unknown;
  model?: string;
  usage: Usage = {};
  quota?: QuotaReading;
  session?: Session;
  /** The outcome according to the CLI's own events. */
  verdict?: AgentOutcome;
  /** The CLI has begun its turn: from here on it is either running a tool or waiting for the model. */
  begun = false;
  engaged = false;
  /** Why the CLI is retrying, until the model answers again. */
  retrying?: string;
  readonly runningTools = new Set<string>();
  /** Aborted with an outcome when the rest of the run is not worth waiting for. */
  readonly cutShort = new AbortController();
  readonly #call: Call & Pick<BuildCall, "onSession">;
  #lines: string[] = [];
  #speech = "";
  #advancedAt = performance.now();

  constructor(call: Call) {
    this.#call = call;
  }

  opened(session: Session): void {
    const known = this.session?.id === session.id;
    this.session = session;
    this.begun = true;
    if (!known) this.#call.onSession?.(session);
  }

  heard(): void {
    this.engaged = true;
    this.retrying = undefined;
    this.#advancedAt = performance.now();
  }

  /** A piece of a message, which ends at the next other event. */
  saying(piece: string): void {
    this.heard();
    this.#speech += piece;
  }

  said(message = ""): void {
    const text = (this.#speech + message).trim();
    this.#speech = "";
    if (!text) return;
    this.heard();
    this.text = text;
    this.#lines.push(this.printable(text));
  }

  ran(id: string, tool: string, input?: unknown): void {
    this.said();
    this.heard();
    this.runningTools.add(id);
    this.#lines.push(this.#excerpt(`${tool} ${subjectOf(input)}`, "> "));
  }

  got(id: string, output = ""): void {
    if (this.runningTools.delete(id)) this.#advancedAt = performance.now();
    if (output.trim()) this.#lines.push(this.#excerpt(output, "  | "));
  }

  noted(remark: string): void {
    this.said();
    this.#lines.push(this.#excerpt(remark, "! "));
  }

  retried(reason: string): void {
    this.noted(`retrying: ${reason}`);
    this.retrying = reason;
    // Each retry is output, so the watchdog would let a stalled stream hold the lane for an hour.
    if (performance.now() - this.#advancedAt > (this.#call.limits.silenceMs ?? Number.POSITIVE_INFINITY)) {
      this.endNow({ kind: "unavailable", reason: `The model gave no answer in time: ${reason}` });
    }
  }

  endNow(outcome: AgentOutcome): void {
    this.cutShort.abort(outcome);
  }

  /** The log lines since the last call. */
  drain(): string | undefined {
    return this.#lines.splice(0).join("\n") || undefined;
  }

  /** Without the values of the variables that were passed on. */
  masked(text: string): string {
    return this.#call.agent.env.reduce((rest, name) => {
      const value = process.env[name] ?? "";
      return value.length < SHORTEST_KEY ? rest : rest.replaceAll(value, () => `[${name}]`);
    }, text);
  }

  printable(text: string): string {
    return this.masked(stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, ""));
  }

  // Masks before it clips, as half a key would no longer be recognised.
  #excerpt(text: string, prefix: string): string {
    const lines = this.printable(text).trimEnd().split("\n");
    const shown = lines
      .slice(0, RESULT_LINES)
      .map((line) => (line.length > LINE_WIDTH ? `${line.slice(0, LINE_WIDTH)}…` : line));
    if (lines.length > RESULT_LINES) shown.push(`… ${lines.length - RESULT_LINES} more lines`);
    return shown.map((line) => prefix + line).join("\n");
  }
}

function subjectOf(input: unknown): string {
  if (typeof input !== "object" || input === null) return String(input ?? "");
  const fields: Record<string, unknown> = { ...input };
  const subject = fields.command ?? fields.file_path ?? fields.pattern ?? fields.path;
  return typeof subject === "string" ? subject : JSON.stringify(input);
}

import { stripVTControlCharacters } from "node:util";
import type { AgentOutcome, QuotaReading, Session, Usage } from "../../ledger/events/agent-run.ts";
import type { AgentCall, BuildCall } from "./agent.ts";
import { listPassedVariables } from "./gateways.ts";
import { Meter } from "./meter.ts";

const RESULT_LINES = 6;
const LINE_WIDTH = 240;
/** Shorter values are flags such as `1`, and masking them would garble the log. */
const SECRET_LENGTH_MIN = 8;

/**
 * The state of one agent run so far. Each adapter translates its CLI's events into calls here, so all logs look alike.
 */
export class RunRecorder {
  text = "";
  answer?: unknown;
  model?: string;
  readonly meter: Meter;
  /** What the adapter knows of the run's usage besides what it told the meter. */
  usage: Usage = {};
  quota?: QuotaReading;
  session?: Session;
  /** The outcome according to the CLI's own events. */
  reportedOutcome?: AgentOutcome;
  /** The conversation has started: from here on the CLI is either running a tool or waiting for the model. */
  started = false;
  /** The model has said or done something. */
  responded = false;
  /** The model has used a tool. Before that, Gemini forgets a prompt whose request failed, and with it the task. */
  isWorthResuming = false;
  /** Why the CLI is retrying, until the model answers again. */
  retryReason?: string;
  readonly runningTools = new Set<string>();
  /** Whether a tool was running when the watchdog last looked. A CLI may close its tools as it is stopped. */
  wasInTool = false;
  /** The CLI prints events during a tool call whether or not the tool does anything. */
  sendsHeartbeats = false;
  /** Aborted, with an outcome as its reason, when the rest of the run is not worth waiting for. */
  readonly abortController = new AbortController();
  readonly #call: AgentCall & Pick<BuildCall, "onSession">;
  #lines: string[] = [];
  #partialMessage = "";
  #hasProgressed = false;

  constructor(call: AgentCall) {
    this.#call = call;
    this.meter = new Meter(call, (outcome) => this.abortRun(outcome));
  }

  /** Answers the watchdog. CPU use does not count while it waits for the model, nor do retries or heartbeats. */
  hasProgressed({ output, cpu }: { output: boolean; cpu: boolean }): boolean {
    const hasProgressed = this.#hasProgressed;
    this.#hasProgressed = false;
    this.wasInTool = this.runningTools.size > 0;
    const isNoise = this.retryReason !== undefined || (this.wasInTool && this.sendsHeartbeats);
    return hasProgressed || (output && !isNoise) || (cpu && (this.wasInTool || !this.started));
  }

  recordProgress(): void {
    this.#hasProgressed = true;
  }

  recordSession(session: Session): void {
    this.session = session;
    this.started = true;
  }

  recordActivity(): void {
    this.responded = true;
    this.retryReason = undefined;
    this.recordProgress();
  }

  /** Records part of a streamed message, which ends at the next event of another kind. */
  recordMessagePart(piece: string): void {
    this.recordActivity();
    this.#partialMessage += piece;
  }

  recordMessage(message = ""): void {
    const text = (this.#partialMessage + message).trim();
    this.#partialMessage = "";
    if (!text) return;
    this.recordActivity();
    this.text = text;
    this.#lines.push(this.sanitize(text));
  }

  recordToolCall(id: string, tool: string, input?: unknown): void {
    this.recordMessage();
    this.recordActivity();
    this.runningTools.add(id);
    if (this.session && !this.isWorthResuming) this.#call.onSession?.(this.session);
    this.isWorthResuming = true;
    this.#lines.push(this.#formatExcerpt(`${tool} ${subjectOf(input)}`, "> "));
  }

  recordToolResult(id: string, output = ""): void {
    if (this.runningTools.delete(id)) this.recordProgress();
    if (output.trim()) this.#lines.push(this.#formatExcerpt(output, "  | "));
  }

  recordNotice(notice: string): void {
    this.recordMessage();
    this.#lines.push(this.#formatExcerpt(notice, "! "));
  }

  recordRetry(reason: string): void {
    this.recordNotice(`retrying: ${reason}`);
    this.retryReason = reason;
  }

  abortRun(outcome: AgentOutcome): void {
    this.abortController.abort(outcome);
  }

  /** The log lines since the last call. */
  takeLogLines(): string | undefined {
    return this.#lines.splice(0).join("\n") || undefined;
  }

  /** Replaces the values of the variables that were passed to the agent with their names. */
  maskSecrets(text: string): string {
    return listPassedVariables(this.#call.agent).reduce((rest, name) => {
      const value = process.env[name] ?? "";
      return value.length < SECRET_LENGTH_MIN ? rest : rest.replaceAll(value, () => `[${name}]`);
    }, text);
  }

  sanitize(text: string): string {
    return this.maskSecrets(stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, ""));
  }

  // Masks secrets before truncating, because half a key would no longer be recognised.
  #formatExcerpt(text: string, prefix: string): string {
    const lines = this.sanitize(text).trimEnd().split("\n");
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

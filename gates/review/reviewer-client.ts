import { randomUUID } from "node:crypto";
import { join } from "node:path";
import PQueue from "p-queue";
import { log } from "../../common/log.ts";
import type { Agent } from "../../config/config.ts";
import type { AgentResult, AskCall } from "../../lanes/agents/agent.ts";
import { ask } from "../../lanes/agents/index.ts";
import { meteredUsd } from "../../ledger/events/agent-run.ts";
import { sameModel } from "./independence.ts";
import { PaidCalls } from "./paid-calls.ts";
import { jsonSchemaOf, MERGE, type Prompt } from "./prompts.ts";
import type { ReviewCall, ReviewContext, ReviewOutcome, ReviewRequest } from "./request.ts";

const CALLS_AT_ONCE = 4;
const AFTER_CAP = "A retry repeats the review with the same budget again, and does not build again";

export interface ReviewerQuery<Answer> {
  prompt: Prompt<Answer>;
  material: string;
  readFolder?: string;
  /** What is wrong with an answer that fits the schema, if anything. */
  validate?(answer: Answer): string | undefined;
  countFindings?(answer: Answer): Pick<ReviewCall, "blockers" | "improvements" | "overturned">;
}

export interface Reply<Answer> {
  agent: Agent;
  answer: Answer;
  call: ReviewCall;
}

/** Makes the calls of one review round. It validates and records each, and fails over to the next reviewer. */
export class ReviewerClient {
  /** Set once a call that the verdict depends on was left out for a dollar cap. */
  unpaidOutcome?: ReviewOutcome;
  readonly #paidCalls = new PaidCalls();
  readonly #request: ReviewRequest;
  readonly #context: ReviewContext;
  readonly #queue: PQueue;
  /** Why each agent failed, by stage: one that garbles a synthesis may still be a good skeptic. */
  readonly #failures = new Map<string, Map<Agent, string>>();
  #stopped = false;

  constructor(request: ReviewRequest, context: ReviewContext) {
    const { finders, skeptics } = context.config.review;
    this.#request = request;
    this.#context = context;
    this.#queue = new PQueue({ concurrency: Math.max(CALLS_AT_ONCE, finders, skeptics) });
  }

  get stopped(): boolean {
    return this.#stopped || Boolean(this.#context.signal?.aborted);
  }

  /** The first valid answer from these agents, tried in order. */
  ask<Answer>(agents: Agent[], query: ReviewerQuery<Answer>): Promise<Reply<Answer> | undefined> {
    const failed = this.#failuresAt(query.prompt);
    return this.#queue.add(async () => {
      for (const [at, agent] of agents.entries()) {
        const usdLeft = () => this.#context.usdLeftFor?.(agent);
        const reply = await this.#paidCalls.run(usdLeft, async () => {
          if (this.stopped || failed.has(agent) || this.#context.waitFor(agent)) return undefined;
          if (at > 0) {
            const skipped = agents.slice(0, at).map(({ name }) => name);
            log.info({ ...this.#logFields(agent, query.prompt), skipped }, "review failed over to the next reviewer");
          }
          const answered = await this.#call(agent, query);
          if (typeof answered !== "string") return answered;
          failed.set(agent, answered);
          return undefined;
        });
        if (reply) return reply;
      }
      const outcome = this.outcomeWithoutAnswer(agents, query.prompt);
      if (outcome.isForMoney && query.prompt.role !== MERGE.role) this.unpaidOutcome = outcome;
      return undefined;
    });
  }

  /** Why none of these agents answered. */
  describeFailures(agents: Agent[], prompt: Prompt<unknown>): string {
    const why = (agent: Agent): string | undefined =>
      this.#context.waitFor(agent)?.reason ?? this.#failuresAt(prompt).get(agent);
    return agents.map((agent) => `${agent.name}: ${why(agent) ?? "was not available"}`).join("; ");
  }

  /** The outcome when none of these agents answered: wait if one will be free again, else no verdict. */
  outcomeWithoutAnswer(agents: Agent[], prompt: Prompt<unknown>): Extract<ReviewOutcome, { reason: string }> {
    const reason = this.describeFailures(agents, prompt);
    const all = agents.flatMap((agent) => this.#context.waitFor(agent) ?? []);
    const waits = all.filter((wait) => !wait.needsOwner);
    const isForMoney = all.some((wait) => wait.isForMoney) || undefined;
    if (waits.length > 0)
      return { kind: "wait", until: Math.min(...waits.map(({ until }) => until)), reason, isForMoney };
    if (isForMoney) return { kind: "no-verdict", isForMoney, reason: `${reason}. ${AFTER_CAP}` };
    return { kind: "no-verdict", reason: `No reviewer gave a verdict. ${reason}` };
  }

  #logFields(agent: Agent, { role, stage = role }: Prompt<unknown>) {
    const { attempt, shadow } = this.#context;
    return { task: this.#request.task.id, attempt, shadow, stage, agent: agent.name };
  }

  #failuresAt({ role, stage = role }: Prompt<unknown>): Map<Agent, string> {
    const failed = this.#failures.get(stage) ?? new Map();
    this.#failures.set(stage, failed);
    return failed;
  }

  async #call<Answer>(agent: Agent, query: ReviewerQuery<Answer>): Promise<Reply<Answer> | string> {
    const { config, sandbox, checkout, logFolder, attempt, signal } = this.#context;
    const { prompt, material, readFolder } = query;
    const { role, stage = role, instructions } = prompt;
    const task = this.#request.task.id;
    const logFile = join(logFolder, `review-${attempt}-${stage}-${randomUUID().slice(0, 8)}.log`);
    const schema = jsonSchemaOf(prompt);
    const place = { sandbox, checkout, logFile, signal, readFolder, limits: { totalMs: config.review.timeout } };
    const who = { task, role: stage, agent: agent.name, vendor: agent.vendor, pool: agent.pool, log: logFile };
    const startedAt = Date.now();
    const onUsage: AskCall["onUsage"] = (usage, model) => {
      const soFar = { ...who, ...usage, model, shadow: this.#context.shadow, durationMs: Date.now() - startedAt };
      const ended = { kind: "review.called", answered: false, outcome: { kind: "stopped" } } as const;
      return this.#context.noteUsage?.({ ...soFar, ...ended }) ?? true;
    };
    const result = await ask({ ...place, agent, task, attempt, role, instructions, material, schema, onUsage });
    const { outcome, usage, quota, durationMs, model } = result;
    const parsed = this.#parseAnswer(result, query);
    const call: ReviewCall = {
      ...{ kind: "review.called", ...who, model, ...usage, outcome, quota, durationMs },
      ...(typeof parsed === "string"
        ? { answered: false }
        : { answered: true, ...query.countFindings?.(parsed.answer) }),
    };
    this.#context.record(call);
    this.#paidCalls.recordCost(meteredUsd(usage));
    this.#stopped ||= outcome.kind === "stopped";
    if (typeof parsed !== "string") return { agent, answer: parsed.answer, call };
    // An agent's own error text may echo the prompt, so the log gets only its kind and the file that has the rest.
    const reason = outcome.kind === "finished" ? parsed : outcome.kind;
    const level = outcome.kind === "stopped" ? "debug" : "warn";
    log[level]({ ...this.#logFields(agent, prompt), reason, durationMs, logFile }, "reviewer gave no usable answer");
    return parsed;
  }

  #parseAnswer<Answer>(
    { outcome, answer, answerError = "gave no answer", model }: AgentResult,
    query: ReviewerQuery<Answer>,
  ): { answer: Answer } | string {
    if (outcome.kind !== "finished") return outcome.kind === "stopped" ? "was stopped" : outcome.reason;
    // An agent with no `model` runs the CLI's default, which is known only after the call.
    if (this.#request.builtBy.some((author) => sameModel(author.model, model))) {
      return `ran on ${model}, which built this change`;
    }
    if (answer === undefined) return answerError;
    const checked = query.prompt.answer.safeParse(answer);
    if (checked.success) return query.validate?.(checked.data) ?? { answer: checked.data };
    const [issue] = checked.error.issues;
    return `answered outside the schema (${issue?.path.join(".") || "the answer"}: ${issue?.message})`;
  }
}

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import PQueue from "p-queue";
import * as z from "zod";
import type { Agent } from "../../config/config.ts";
import type { AgentResult } from "../../lanes/agents/agent.ts";
import { ask } from "../../lanes/agents/index.ts";
import { sameModel } from "./independence.ts";
import type { Question } from "./questions.ts";
import type { ReviewCall, ReviewContext, ReviewOutcome, ReviewRequest } from "./request.ts";

const CALLS_AT_ONCE = 4;

export interface Inquiry<Answer> {
  question: Question<Answer>;
  material: string;
  readFolder?: string;
  /** What is wrong with an answer that fits the schema, if anything. */
  fault?(answer: Answer): string | undefined;
  tally?(answer: Answer): Pick<ReviewCall, "blockers" | "improvements" | "overturned">;
}

export interface Reply<Answer> {
  agent: Agent;
  answer: Answer;
  call: ReviewCall;
}

/** The calls of one review: it fails over, validates and records each, and remembers who let it down. */
export class Hearing {
  readonly #request: ReviewRequest;
  readonly #panel: ReviewContext;
  readonly #queue: PQueue;
  /** By stage, then agent: one that garbles a synthesis may still be a good skeptic. */
  readonly #failures = new Map<string, Map<Agent, string>>();
  #stopped = false;

  constructor(request: ReviewRequest, panel: ReviewContext) {
    const { finders, skeptics } = panel.config.review;
    this.#request = request;
    this.#panel = panel;
    this.#queue = new PQueue({ concurrency: Math.max(CALLS_AT_ONCE, finders, skeptics) });
  }

  get stopped(): boolean {
    return this.#stopped || Boolean(this.#panel.signal?.aborted);
  }

  /** The first valid answer from these agents, tried in order. */
  ask<Answer>(agents: Agent[], inquiry: Inquiry<Answer>): Promise<Reply<Answer> | undefined> {
    const failed = this.#failedAt(inquiry.question);
    return this.#queue.add(async () => {
      for (const agent of agents) {
        if (this.stopped || failed.has(agent) || this.#panel.waitFor(agent)) continue;
        const reply = await this.#call(agent, inquiry);
        if (typeof reply !== "string") return reply;
        failed.set(agent, reply);
      }
      return undefined;
    });
  }

  /** Why none of these agents answered. */
  excuses(agents: Agent[], question: Question<unknown>): string {
    const why = (agent: Agent): string | undefined =>
      this.#panel.waitFor(agent)?.reason ?? this.#failedAt(question).get(agent);
    return agents.map((agent) => `${agent.name}: ${why(agent) ?? "was not free"}`).join("; ");
  }

  /** What it comes to when none of these agents answered. */
  impasse(agents: Agent[], question: Question<unknown>): Extract<ReviewOutcome, { reason: string }> {
    const reason = this.excuses(agents, question);
    const waits = agents.flatMap((agent) => this.#panel.waitFor(agent) ?? []).filter((wait) => !wait.needsOwner);
    if (waits.length > 0) return { kind: "wait", until: Math.min(...waits.map((wait) => wait.until)), reason };
    return { kind: "no-verdict", reason: `No reviewer gave a verdict. ${reason}` };
  }

  #failedAt({ role, stage = role }: Question<unknown>): Map<Agent, string> {
    const failed = this.#failures.get(stage) ?? new Map();
    this.#failures.set(stage, failed);
    return failed;
  }

  async #call<Answer>(agent: Agent, inquiry: Inquiry<Answer>): Promise<Reply<Answer> | string> {
    const { config, sandbox, checkout, logFolder, attempt, signal } = this.#panel;
    const { question, material, readFolder } = inquiry;
    const { role, stage = role, instructions } = question;
    const task = this.#request.task.id;
    const logFile = join(logFolder, `review-${attempt}-${stage}-${randomUUID().slice(0, 8)}.log`);
    // Not every CLI's validator knows the draft that `$schema` names.
    const { $schema: _, ...schema } = z.toJSONSchema(question.answer);
    const place = { sandbox, checkout, logFile, signal, readFolder, limits: { totalMs: config.review.timeout } };
    const result = await ask({ ...place, agent, task, attempt, role, instructions, material, schema });
    const { outcome, usage, quota, durationMs, model } = result;
    const read = this.#read(result, inquiry);
    const call: ReviewCall = {
      ...{ kind: "review.called", task, role: stage, agent: agent.name, vendor: agent.vendor, pool: agent.pool },
      ...{ model, ...usage, outcome, quota, durationMs, log: logFile },
      ...(typeof read === "string" ? { answered: false } : { answered: true, ...inquiry.tally?.(read.answer) }),
    };
    this.#panel.record(call);
    this.#stopped ||= outcome.kind === "stopped";
    return typeof read === "string" ? read : { agent, answer: read.answer, call };
  }

  #read<Answer>({ outcome, answer, model }: AgentResult, inquiry: Inquiry<Answer>): { answer: Answer } | string {
    if (outcome.kind !== "finished") return outcome.kind === "stopped" ? "was stopped" : outcome.reason;
    // An agent with no `model` runs the CLI's default, which shows only now.
    if (this.#request.builtBy.some((author) => sameModel(author.model, model))) {
      return `ran on ${model}, which built this change`;
    }
    if (answer === undefined) return "answered with no JSON object";
    const parsed = inquiry.question.answer.safeParse(answer);
    if (parsed.success) return inquiry.fault?.(parsed.data) ?? { answer: parsed.data };
    const [issue] = parsed.error.issues;
    return `answered outside the schema (${issue?.path.join(".") || "the answer"}: ${issue?.message})`;
  }
}

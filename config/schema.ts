import { availableParallelism, totalmem } from "node:os";
import { validate as isCron } from "node-cron";
import * as z from "zod";
import { DAY_MS, DURATION, durationMs } from "../common/duration.ts";
import { TIERS } from "./tiers.ts";

const text = z.string().trim().min(1, "must not be empty");
const count = (least: number, most: number) => z.int().min(least).max(most);
const texts = z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(text));
const list = (description: string) => texts.default([]).describe(description);
// YAML reads the shell commands `true` and `false` as booleans.
const command = z.preprocess((value) => (typeof value === "boolean" ? String(value) : value), text);
const insideRepository = (path: string) => !/^([/\\~]|[a-z]:)/i.test(path) && !path.split(/[/\\]/).includes("..");
const OUTSIDE = "must be a path inside the repository, relative to its top folder";
const paths = (description: string) => list(description).refine((all) => all.every(insideRepository), OUTSIDE);

const NEEDS_UNIT = "needs a number and a unit (ms, s, m, h or d), such as 30m or 1h30m";
const duration = (fallback: string, description: string) =>
  z
    .string(NEEDS_UNIT)
    .regex(DURATION, NEEDS_UNIT)
    // Node's timers overflow a little past 24 days.
    .refine(
      (text) => !DURATION.test(text) || (durationMs(text) > 0 && durationMs(text) <= 24 * DAY_MS),
      "must be above zero and at most 24d",
    )
    .transform(durationMs)
    .prefault(fallback)
    .describe(description);

const cron = (description: string) =>
  text.refine(isCron, 'must be a cron time, such as "0 22 * * *" for 22:00').optional().describe(description);

const agent = z.strictObject({
  cli: z.enum(["claude", "codex", "gemini", "acp"]).optional().describe("The CLI to drive; omit for a `command` agent"),
  command: command.optional().describe("A shell command: the agent itself, or with `cli`, how that CLI is started"),
  model: text.optional().describe("The model, as the CLI names it"),
  vendor: text.toLowerCase().optional().describe("Who made the model; taken from `model` or `cli` where they tell"),
  env: list("Variables passed on to the agent, such as its API key"),
  pool: text.optional().describe("Agents with the same pool share one quota; by default one per CLI, vendor and key"),
  overage: z.boolean().default(false).describe("Go on when the subscription runs into paid extra usage"),
  advisory: z.boolean().default(false).describe("As a reviewer, never the only one of a critical zone"),
});

const gate = z.preprocess(
  (value) => (typeof value === "string" || typeof value === "boolean" ? { run: value } : value),
  z.strictObject({
    run: command.describe("A shell command that must exit 0; `name: command` is short for this"),
    ignores: list("Globs of paths that cannot affect this gate"),
    exclusive: z.boolean().default(false).describe("Never run two at once"),
    timeout: duration("20m", "The gate fails past this"),
  }),
);

const zone = z.preprocess(
  (value) => (typeof value === "string" ? { path: value } : value),
  z.strictObject({
    path: text.describe("A glob; a bare glob is short for this"),
    critical: z.boolean().default(false).describe("An advisory reviewer is never the only one"),
  }),
);

const review = z.strictObject({
  reviewers: list("Agents that review, in failover order"),
  zones: z.array(zone).default([]).describe("Paths whose changes are always reviewed"),
  finders: count(1, 16).default(2).describe("Reviewers that look for defects in parallel"),
  skeptics: count(0, 9).default(1).describe("Reviewers that try to refute each blocker"),
  rounds: count(1, 10).default(3).describe("Reviews of one task before it is held"),
  same_vendor: z.boolean().default(false).describe("Another model of the builder's vendor will do"),
  tools: z.enum(["none", "read"]).default("none").describe("`read` gives reviewers a read-only export of the tree"),
  timeout: duration("10m", "The limit of one reviewer call"),
  shadow: z
    .strictObject({
      reviewer: text.describe("The reference reviewer"),
      sample: z.number().gt(0).max(1).default(0.1).describe("The share of reviews that it repeats"),
    })
    .optional(),
});

const deploy = z.strictObject({
  run: command.describe("Deploys `NIGHTMILL_COMMIT`, from a clean worktree of it"),
  health: command.optional().describe("Must exit 0 after a deploy"),
  rollback: command.optional().describe("Restores `NIGHTMILL_COMMIT`, the last good one; by default `run`"),
  every: duration("30m", "At most one deploy in this time"),
  timeout: duration("30m", "The limit of each deploy command"),
});

const sandbox = z.strictObject({
  writable: list("More folders that builders and gates may write"),
  hide: list("More paths that they cannot read"),
  env: list("More variables that they get"),
});

const sink = z.preprocess(
  (value) => (value === "desktop" ? { desktop: true } : value),
  z
    .strictObject({
      desktop: z.literal(true).optional().describe("A desktop notification; the bare word `desktop` is short for this"),
      webhook: z
        .url({ protocol: /^https?$/ })
        .optional()
        .describe("A URL to post to"),
      shape: z
        .enum(["ntfy", "slack", "discord"])
        .optional()
        .describe("The webhook's body; by default told from its URL"),
      command: command.optional().describe("A shell command that gets the message on standard input"),
    })
    .refine(
      ({ desktop, webhook, command }) => [desktop, webhook, command].filter(Boolean).length === 1,
      "needs exactly one of `desktop`, `webhook` and `command`",
    ),
);

const defaultLanes = () => Math.max(1, Math.min(availableParallelism(), Math.round(totalmem() / 2 ** 33)));

export const configSchema = z.strictObject({
  remote: text.optional().describe("The git remote to land on; by default `origin`, or the only one"),
  branch: text.optional().describe("The branch to land on; by default the remote's default branch"),
  backlog: text.refine(insideRepository, OUTSIDE).default("BACKLOG.md").describe("The task list"),
  rank: z
    .union([z.literal("file"), z.array(z.enum(TIERS))], "must be `file`, or a list of tiers such as [T3, T2, T1]")
    .default([...TIERS])
    .describe("The order of tiers, or `file` to ignore them"),
  lanes: count(1, 64).default(defaultLanes).describe("Builders at once; by default one per 8 GB, at most one per core"),
  jobs: count(1, 16).default(1).describe("Jobs at once; they hold no lane"),
  setup: command.optional().describe("Installs dependencies in a worktree"),
  copy: paths("Ignored files of the checkout that worktrees need"),
  keep: paths("Build caches that survive between gate runs"),
  agents: z.record(text, agent).optional().describe("Agents by name; by default Claude's haiku, sonnet and opus"),
  tiers: z.partialRecord(z.enum(TIERS), texts).default({}).describe("Agents per tier; later names are fallbacks"),
  gates: z
    .record(text, gate, "needs at least one named command, such as `gates: { test: npm test }`")
    .refine((gates) => Object.keys(gates).length > 0, "needs at least one named command, such as `test: npm test`")
    .describe("Commands that every landed tree must pass, by name"),
  protect: list("Globs that builders may not change, beside the built-in ones"),
  review: review.prefault({}),
  research: z
    .strictObject({
      data: list("Paths of outcome data that git does not track; only a preregistered question's jobs can read them"),
      agents: list("Agents that work on RESEARCH.md; later names are fallbacks; by default those of tier T3"),
    })
    .prefault({}),
  deploy: deploy.optional(),
  limits: z
    .strictObject({
      attempts: count(1, 20).default(3).describe("Failed attempts before a task is held"),
      silence: duration("10m", "A builder with no output and no file change for this long is stopped"),
      build: duration("60m", "The limit of one builder run, and of `setup`"),
      check: duration("20m", "The limit of a task's `check:` command"),
      job: duration("6h", "The limit of one job"),
      job_silence: duration("30m", "A job with no output, file change or CPU use for this long is stopped"),
    })
    .prefault({}),
  budget: z
    .strictObject({
      usd_per_day: z.number().min(0).default(20).describe("Metered dollars in any 24 hours"),
      usd_per_task: z.number().min(0).default(10).describe("Metered dollars before a task is held"),
      weekly_quota: z.number().min(0).max(1).default(0.8).describe("The share of a weekly allowance to stop at"),
      research_per_day: count(0, 1000).default(2).describe("Research questions begun or revised in any 24 hours"),
    })
    .prefault({}),
  schedule: z
    .strictObject({
      start: cron("Cron time at which work begins"),
      stop: cron("Cron time after which nothing new starts"),
      report: cron("Cron time at which the report is delivered"),
    })
    .prefault({}),
  notify: z.array(sink).default([]).describe("Where the morning report goes, and word that the factory cannot go on"),
  sandbox: z
    .union([z.literal("off"), sandbox], "must be `off`, or a map with `writable`, `hide` or `env`")
    .prefault({})
    .describe("`off` runs builders and gates with your own rights"),
});

export type Settings = z.output<typeof configSchema>;

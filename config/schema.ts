import { availableParallelism, totalmem } from "node:os";
import { validate as isCron } from "node-cron";
import * as z from "zod";
import { DAY_MS, DURATION, parseDurationMs } from "../common/duration.ts";
import { TIERS } from "./tiers.ts";

const text = z.string().trim().min(1, "must not be empty");
const count = (min: number, max: number) => z.int().min(min).max(max);
const textList = z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(text));
const list = (description: string) => textList.default([]).describe(description);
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
      (text) => !DURATION.test(text) || (parseDurationMs(text) > 0 && parseDurationMs(text) <= 24 * DAY_MS),
      "must be above zero and at most 24d",
    )
    .transform(parseDurationMs)
    .prefault(fallback)
    .describe(description);

function isRegularExpression(source: string): boolean {
  try {
    return Boolean(new RegExp(source));
  } catch {
    return false;
  }
}

const cron = (description: string) =>
  text.refine(isCron, 'must be a cron time, such as "0 22 * * *" for 22:00').optional().describe(description);

const agent = z.strictObject({
  cli: z
    .enum(["claude", "codex", "gemini", "acp"])
    .optional()
    .describe("The agent CLI to run; leave it out for an agent that is only a `command`"),
  command: command
    .optional()
    .describe("A shell command that runs the agent; with `cli`, the command that starts that CLI"),
  model: text.optional().describe("The model, as the CLI names it"),
  vendor: text
    .toLowerCase()
    .optional()
    .describe("The company that made the model; inferred from `model` or `cli` where possible"),
  env: list("Names of environment variables to pass to the agent, such as its API key"),
  gateway: z
    .literal(false, "can only be `false`. To use a gateway, name its key or its address in `env`")
    .optional()
    .describe("`false` keeps a gateway that is set in the environment from this agent, unless `env` names it"),
  pool: text
    .optional()
    .describe("Agents with the same pool share one quota; by default there is one pool per CLI, vendor and API key"),
  price: z
    .union(
      [
        z.literal("unknown"),
        z.strictObject({
          input: z.number().min(0).describe("Dollars for a million input tokens"),
          cached: z
            .number()
            .min(0)
            .optional()
            .describe("Dollars for a million input tokens that are read from the cache; by default `input`"),
          output: z.number().min(0).describe("Dollars for a million output tokens"),
        }),
      ],
      "must be a map with `input` and `output`, in dollars for a million tokens, or `unknown`",
    )
    .optional()
    .describe("What metered use of the model costs; `unknown` lets it run although the dollar caps cannot bind it"),
  overage: z.boolean().default(false).describe("Keep working when the subscription starts to charge for extra usage"),
  advisory: z
    .boolean()
    .default(false)
    .describe("As a reviewer, this agent cannot approve a change in a critical zone on its own"),
});

const gate = z.preprocess(
  (value) => (typeof value === "string" || typeof value === "boolean" ? { run: value } : value),
  z.strictObject({
    run: command.describe("A shell command that must exit 0; `name: command` is short for `name: { run: command }`"),
    tests: command
      .refine((text) => text.includes("{files}"), "needs `{files}`, as in `npx vitest run {files}`")
      .optional()
      .describe("A command that runs only some of this gate's test files, which are put in place of `{files}`"),
    junit: text
      .refine(insideRepository, OUTSIDE)
      .optional()
      .describe("The file, or folder of files, in which `run` or `tests` reports the result of each test"),
    ignores: list("Globs of paths that cannot affect this gate"),
    exclusive: z
      .boolean()
      .default(false)
      .describe("Never run this gate twice at the same time, for example because its runs share a database"),
    timeout: duration("20m", "The gate fails if it runs for longer than this"),
  }),
);

const zone = z.preprocess(
  (value) => (typeof value === "string" ? { path: value } : value),
  z.strictObject({
    path: text.describe("A glob of the zone's paths; a zone can also be written as the glob alone"),
    critical: z
      .boolean()
      .default(false)
      .describe("An `advisory` reviewer cannot approve a change in this zone on its own"),
  }),
);

const review = z.strictObject({
  reviewers: list("Agents that review changes; later names are fallbacks"),
  zones: z.array(zone).default([]).describe("Paths whose changes are always reviewed"),
  unproven: z.boolean().default(true).describe("Make one short review call for a change that no test or check proves"),
  finders: count(1, 16).default(2).describe("How many reviewer calls look for defects, in parallel"),
  skeptics: count(0, 9).default(1).describe("How many reviewer calls try to refute each blocking finding"),
  rounds: count(1, 10).default(3).describe("How many reviews a task gets before it is held"),
  same_vendor: z.boolean().default(false).describe("Allow a different model from the builder's vendor to review"),
  tools: z
    .enum(["none", "read"])
    .default("none")
    .describe("`read` gives reviewers a read-only copy of the repository's files"),
  timeout: duration("10m", "The time limit for one reviewer call"),
  shadow: z
    .strictObject({
      reviewer: text.describe("An agent that repeats some reviews, as a reference to compare the reviewers with"),
      sample: z.number().gt(0).max(1).default(0.1).describe("The share of reviews that the shadow reviewer repeats"),
    })
    .optional(),
});

const deploy = z.strictObject({
  run: command.describe(
    "A command that deploys the commit `NIGHTMILL_COMMIT`; it runs in a clean worktree of that commit",
  ),
  health: command.optional().describe("A health check command that must exit 0 after a deploy"),
  rollback: command
    .optional()
    .describe("A command that restores the last good commit, given as `NIGHTMILL_COMMIT`; by default `deploy.run`"),
  every: duration("30m", "Deploy at most once in this time"),
  timeout: duration("30m", "The time limit for each deploy command"),
});

const sandbox = z.strictObject({
  writable: list("Extra folders that builders and gates may write to"),
  hide: list("Extra paths that builders and gates cannot read"),
  env: list("Names of extra environment variables to pass to builders and gates"),
  ports: z
    .array(count(1, 65_535))
    .default([])
    .describe("Ports on this machine's loopback that builders and gates may reach"),
});

const service = z.preprocess(
  (value) => (typeof value === "string" ? { run: value } : value),
  z.strictObject({
    run: command.describe(
      "A shell command that starts the service; `name: command` is short for `name: { run: command }`",
    ),
    ready: command.optional().describe("A shell command that exits 0 once the service can be used"),
    timeout: duration("2m", "How long the service may take to become ready"),
  }),
);

const notifyTarget = z.preprocess(
  (value) => (value === "desktop" ? { desktop: true } : value),
  z
    .strictObject({
      desktop: z
        .literal(true)
        .optional()
        .describe("Show a desktop notification; can also be written as the word `desktop` alone"),
      webhook: z
        .url({ protocol: /^https?$/ })
        .optional()
        .describe("A URL to post the message to"),
      shape: z
        .enum(["ntfy", "slack", "discord"])
        .optional()
        .describe("The format of the webhook's body; by default inferred from its URL"),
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
  backlog: text
    .refine(insideRepository, OUTSIDE)
    .default("BACKLOG.md")
    .describe("The path of the task list: Markdown, the JSON of ralph or task-master, or a Backlog.md folder"),
  rank: z
    .union([z.literal("file"), z.array(z.enum(TIERS))], "must be `file`, or a list of tiers such as [T3, T2, T1]")
    .default([...TIERS])
    .describe("The order in which tiers are built, or `file` to ignore tiers and use the file's order"),
  plan: z
    .enum(["auto", "ask"])
    .default("auto")
    .describe("Whether the steps of a split line are built at once, or wait for one `approve`"),
  lanes: count(1, 64)
    .default(defaultLanes)
    .describe("How many builders run at once; by default one per 8 GB of memory, at most one per core"),
  jobs: count(1, 16).default(1).describe("How many jobs (scripts with no model) run at once; they do not use a lane"),
  setup: command.optional().describe("A command that installs dependencies in a worktree"),
  services: z
    .record(text, service)
    .default({})
    .describe("Servers, such as a database, that are started for each builder, job and gate"),
  copy: paths("Git-ignored files to copy from your checkout into worktrees"),
  keep: paths("Paths of build caches to keep between gate runs"),
  agents: z.record(text, agent).optional().describe("Agents by name; by default Claude's haiku, sonnet and opus"),
  tiers: z
    .partialRecord(z.enum(TIERS), textList)
    .default({})
    .describe("The agents that build each tier's tasks; later names are fallbacks"),
  gates: z
    .record(text, gate, "needs at least one named command, such as `gates: { test: npm test }`")
    .refine((gates) => Object.keys(gates).length > 0, "needs at least one named command, such as `test: npm test`")
    .describe("Commands that every landed tree must pass, by name"),
  protect: list("Globs of paths that builders may not change, in addition to the built-in ones"),
  review: review.prefault({}),
  commit: z
    .strictObject({
      subject: text
        .refine(isRegularExpression, "must be `conventional`, or a valid regular expression")
        .optional()
        .describe("What a commit's subject must look like: `conventional`, or a regular expression"),
    })
    .prefault({}),
  research: z
    .strictObject({
      data: list("Paths of outcome data that git does not track; only a preregistered question's jobs can read them"),
      agents: list("Agents that work on RESEARCH.md; later names are fallbacks; by default those of tier T3"),
    })
    .prefault({}),
  deploy: deploy.optional(),
  limits: z
    .strictObject({
      attempts: count(1, 20).default(3).describe("How many attempts may fail before a task is held"),
      silence: duration("10m", "A builder with no output and no file change for this long is stopped"),
      build: duration("60m", "The time limit for one builder run, and for `setup`"),
      check: duration("20m", "The time limit for a task's `check:` command"),
      job: duration("6h", "The time limit for one job"),
      job_silence: duration("30m", "A job with no output, file change or CPU use for this long is stopped"),
    })
    .prefault({}),
  budget: z
    .strictObject({
      usd_per_day: z
        .number()
        .min(0)
        .default(20)
        .describe("The most dollars to spend on metered use (an API key, or paid extra usage) in any 24 hours"),
      usd_per_task: z
        .number()
        .min(0)
        .default(10)
        .describe("The most dollars of metered use to spend on one task before it is held"),
      weekly_quota: z
        .number()
        .min(0)
        .max(1)
        .default(0.8)
        .describe("Stop using a subscription once this share of its weekly quota is used"),
      research_per_day: count(0, 1000)
        .default(2)
        .describe("How many research questions may be started or revised in any 24 hours"),
    })
    .prefault({}),
  schedule: z
    .strictObject({
      start: cron("Cron time at which work begins"),
      stop: cron("Cron time after which nothing new starts"),
      report: cron("Cron time at which the report is delivered"),
    })
    .prefault({}),
  notify: z
    .array(notifyTarget)
    .default([])
    .describe("Where to send the morning report, and alerts that Nightmill cannot continue"),
  sandbox: z
    .union([z.literal("off"), sandbox], "must be `off`, or a map with `writable`, `hide`, `env` or `ports`")
    .prefault({})
    .describe("`off` runs builders and gates with no sandbox, with all of your own permissions"),
});

export type Settings = z.output<typeof configSchema>;

// Part of format 1. Triggers keep these tables in the transaction of each event, so that a question about a year
// reads a narrow row per task or call, and never parses a million events. They hold nothing that `events` does not.

// Not `->>`: a sqlite3 older than 3.38 could not open a file with that in its schema.
const field = (path: string): string => `json_extract(new.detail, '$.${path}')`;

const on = (kinds: string[], when: string, body: string): string =>
  `CREATE TRIGGER "after ${kinds.join(", ")}" AFTER INSERT ON events
   WHEN new.kind IN (${kinds.map((kind) => `'${kind}'`).join(", ")}) AND ${when} BEGIN ${body} END;`;

const inOpenEffort = (change: string): string =>
  `INSERT OR IGNORE INTO efforts (task, at) VALUES (new.task, new.at);
   UPDATE efforts SET at = new.at, ${change} WHERE task = new.task AND landing IS NULL;`;

const inLastLanding = (change: string): string =>
  `UPDATE efforts SET ${change} WHERE id = (SELECT max(id) FROM efforts WHERE task = new.task AND landing NOT NULL);`;

const MODEL = "coalesce(new.model, new.agent)";
const BILLED = `CASE WHEN ${field("metered")} IS NOT 0 THEN new.cost_usd END`;
const LISTED = `CASE WHEN ${field("metered")} IS 0 THEN new.cost_usd END`;
const COST = `usd = usd + coalesce(${BILLED}, 0), list_usd = list_usd + coalesce(${LISTED}, 0),
  calls = calls + 1, unpriced = unpriced + (new.cost_usd IS NULL)`;

/** A row for all the work on a task, from its first step to its landing; one that is reverted and redone has two. */
const EFFORTS = `
  CREATE TABLE efforts (
    id INTEGER PRIMARY KEY, task TEXT NOT NULL, at INTEGER NOT NULL, origin TEXT DEFAULT 'line',
    tier TEXT, model TEXT, first_model TEXT, attempts INTEGER DEFAULT 0, failures INTEGER DEFAULT 0, escalated INTEGER DEFAULT 0,
    usd REAL DEFAULT 0, list_usd REAL DEFAULT 0, calls INTEGER DEFAULT 0, unpriced INTEGER DEFAULT 0,
    files INTEGER, added INTEGER, removed INTEGER, substance TEXT,
    checked_at INTEGER, vetted_at INTEGER, reviewed_at INTEGER, reviewer TEXT, same_vendor INTEGER,
    landing INTEGER, verified INTEGER, total_ms INTEGER, gate_ms INTEGER, review_ms INTEGER, cached INTEGER,
    reverted TEXT, rolled_back INTEGER DEFAULT 0, worth_it INTEGER, commit_id TEXT
  );
  CREATE UNIQUE INDEX efforts_open ON efforts (task) WHERE landing IS NULL;
  CREATE INDEX efforts_by_task ON efforts (task);
  CREATE INDEX efforts_by_time ON efforts (at);
  ${on(["task.filed"], "1", inOpenEffort(`origin = ${field("origin")}`))}
  ${on(
    ["build.started", "job.started"],
    "1",
    inOpenEffort(`tier = ${field("lineTier")}, attempts = coalesce(new.attempt, attempts),
      escalated = escalated OR coalesce(${field("tier")} <> ${field("lineTier")}, 0),
      checked_at = NULL, vetted_at = NULL, reviewed_at = NULL, reviewer = NULL, same_vendor = NULL`),
  )}
  ${on(["build.finished"], "1", inOpenEffort(`model = ${MODEL}, ${COST}`))}
  ${on(["review.called"], `new.task NOT NULL AND ${field("shadow")} IS NOT 1`, inOpenEffort(COST))}
  ${on(["task.failed"], "1", inOpenEffort("failures = failures + 1, first_model = coalesce(first_model, model)"))}
  ${on(
    ["contract.passed"],
    "1",
    inOpenEffort(`checked_at = new.at, vetted_at = NULL, files = ${field("size.files")}, added = ${field("size.added")},
      removed = ${field("size.removed")}, substance = ${field("size.substance")}`),
  )}
  ${on(["review.wanted", "review.skipped"], "1", inOpenEffort("vetted_at = new.at"))}
  ${on(
    ["review.finished"],
    `${field("verdict")} = 'approved'`,
    inOpenEffort(`reviewed_at = new.at, reviewer = new.agent, same_vendor = ${field("sameVendor")}`),
  )}
  ${on(
    ["task.approved"],
    "1",
    "UPDATE efforts SET reviewed_at = new.at, reviewer = 'owner' WHERE task = new.task AND landing IS NULL AND checked_at;",
  )}
  ${on(
    ["task.landed", "task.verified"],
    // With no duration it is history from before this ledger, learned from git.
    "new.duration_ms NOT NULL",
    inOpenEffort(`landing = new.seq, verified = new.kind = 'task.verified', commit_id = new.commit_id,
      total_ms = new.duration_ms, cached = ${field("cached")}, review_ms = coalesce(reviewed_at - vetted_at, 0),
      gate_ms = coalesce(${field("gateMs")}, 0) + coalesce(vetted_at - checked_at, 0)`),
  )}
  ${on(["task.reverted"], "1", inLastLanding(`reverted = iif(${field("byHand")}, 'by hand', 'by nightmill')`))}
  ${on(["task.rated"], "1", inLastLanding(`worth_it = ${field("worthIt")}`))}
  ${on(
    ["deploy.finished"],
    `${field("rollback")} NOT NULL`,
    `UPDATE efforts SET rolled_back = 1 WHERE id IN (SELECT max(id) FROM efforts
       WHERE landing NOT NULL AND task IN (SELECT value FROM json_each(new.detail, '$.tasks')) GROUP BY task);`,
  )}`;

const CALLS = `
  CREATE TABLE calls (
    at INTEGER, seq INTEGER, role TEXT, agent TEXT, model TEXT, pool TEXT, shadow INTEGER, erred INTEGER, overturned INTEGER,
    tokens INTEGER, usd REAL, list_usd REAL, PRIMARY KEY (at, seq)
  ) WITHOUT ROWID;
  ${on(
    ["build.finished", "review.called"],
    "1",
    `INSERT INTO calls VALUES (new.at, new.seq, coalesce(${field("role")}, 'builder'), new.agent, ${MODEL}, ${field("pool")},
       ${field("shadow")} IS 1, ${field("answered")} IS 0 AND ${field("outcome.kind")} <> 'stopped', ${field("overturned")},
       new.input_tokens + coalesce(new.cached_tokens, 0) + coalesce(new.output_tokens, 0), ${BILLED}, ${LISTED});`,
  )}`;

const GATE_RUNS = `
  CREATE TABLE gate_times (
    gate TEXT, at INTEGER, seq INTEGER, outcome TEXT, duration_ms INTEGER, PRIMARY KEY (gate, at, seq)
  ) WITHOUT ROWID;
  ${on(
    ["gate.finished", "gate.flaky", "gate.reused"],
    // A task's own checks would each be a gate of their own.
    `${field("gate")} NOT LIKE 'check: %'`,
    `INSERT INTO gate_times VALUES (${field("gate")}, new.at, new.seq,
       coalesce(${field("outcome")}, substr(new.kind, 6)), new.duration_ms);`,
  )}`;

export const SUMMARIES = [EFFORTS, CALLS, GATE_RUNS].join("\n");

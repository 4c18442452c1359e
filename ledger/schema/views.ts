// Part of format 1. These are for the owner's own questions in `sqlite3`, and are documented in docs/ledger.md.

const TIME = "datetime(at / 1000, 'unixepoch', 'localtime') AS time";
const field = (path: string, name: string): string => `json_extract(detail, '$.${path}') AS ${name}`;

export const VIEWS = `
  CREATE VIEW landings AS
    SELECT landing AS seq, datetime(efforts.at / 1000, 'unixepoch', 'localtime') AS time, efforts.at, efforts.task,
      ${field("title", "title")}, efforts.commit_id, verified, origin, tier, efforts.model, attempts, failures, escalated,
      files, added, removed, substance, reviewer, same_vendor, total_ms, gate_ms, review_ms, cached,
      CASE WHEN unpriced = 0 THEN usd END AS usd, CASE WHEN unpriced = 0 THEN list_usd END AS list_usd,
      reverted, rolled_back, worth_it
    FROM efforts JOIN events ON events.seq = landing;
  CREATE VIEW model_calls AS
    SELECT seq, ${TIME}, at, task, coalesce(json_extract(detail, '$.role'), 'builder') AS role, agent, model,
      ${field("pool", "pool")}, ${field("outcome.kind", "outcome")}, duration_ms,
      input_tokens, cached_tokens, output_tokens, cost_usd, ${field("metered", "metered")}
    FROM events WHERE kind IN ('build.finished', 'review.called');
  CREATE VIEW gate_runs AS
    SELECT seq, ${TIME}, at, ${field("gate", "gate")}, ${field("purpose", "purpose")}, ${field("outcome", "outcome")},
      duration_ms, commit_id, log_file
    FROM events WHERE kind = 'gate.finished';
  CREATE VIEW reviews AS
    SELECT seq, ${TIME}, at, task, ${field("round", "round")}, agent AS reviewer, ${field("verdict", "verdict")},
      json_array_length(detail, '$.blockers') AS blockers, ${field("improvements", "improvements")}, duration_ms
    FROM events WHERE kind = 'review.finished';
  CREATE VIEW failures AS
    SELECT seq, ${TIME}, at, task, attempt, ${field("stage", "stage")}, ${field("topic", "topic")}, ${field("reason", "reason")}
    FROM events WHERE kind = 'task.failed';
  CREATE VIEW deploys AS
    SELECT seq, ${TIME}, at, commit_id, ${field("outcome", "outcome")}, ${field("reason", "reason")},
      json_array_length(detail, '$.tasks') AS tasks, ${field("rollback.commit", "rolled_back_to")}, duration_ms
    FROM events WHERE kind = 'deploy.finished';`;

// Over ACP, opencode gives the tokens of its last model call only, leaves out an error's HTTP status, and reports a
// reply that was cut off as finished. Its database has all three.
import { join } from "node:path";
import { messageOf } from "../../common/errors.ts";
import { log } from "../../common/log.ts";
import { openDatabase } from "../../ledger/database.ts";
import type { ServerCalls } from "./acp-client.ts";
import { opencodeFolder } from "./acp-opencode.ts";

interface ModelCall {
  id: string;
  cost?: number;
  tokens: { input: number; output: number; reasoning: number; cache: { read: number; write: number } };
  finish?: string;
  error?: { data?: { statusCode?: number } };
}

/** A sub-agent has a conversation of its own, under that of the agent which started it. */
const CALLS_SQL = `
  WITH RECURSIVE family(id) AS (SELECT :session UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)
  SELECT json_set(data, '$.id', id) FROM message
  WHERE session_id IN family AND time_created >= :since AND json_extract(data, '$.role') = 'assistant'
  ORDER BY session_id = :session, time_created`;

/** The model calls of a conversation since a time. Nothing if the database is not as this version of opencode has it. */
export function readOpencodeCalls(session: string, since: number): ServerCalls | undefined {
  try {
    const calls = queryCalls(session, since);
    const last = calls.at(-1);
    if (!last) return undefined;
    const responses = calls.map(({ id, tokens }): ServerCalls["responses"][number] => [
      id,
      { input: tokens.input + tokens.cache.write, cached: tokens.cache.read, output: tokens.output + tokens.reasoning },
    ]);
    const isUnderWay = !last.error && (last.finish ?? "tool-calls") === "tool-calls";
    return {
      isUnderWay,
      responses,
      costUsd: calls.reduce((sum, { cost = 0 }) => sum + cost, 0),
      errorStatus: last.error?.data?.statusCode,
      finishReason: last.finish,
    };
  } catch (error) {
    log.debug({ reason: messageOf(error) }, "opencode's database could not be read");
    return undefined;
  }
}

function queryCalls(session: string, since: number): ModelCall[] {
  const database = openDatabase(join(opencodeFolder("XDG_DATA_HOME"), "opencode.db"), { readonly: true, timeout: 200 });
  try {
    const rows = database.prepare(CALLS_SQL).pluck().all({ session, since }) as string[];
    return rows.map((row) => JSON.parse(row));
  } finally {
    database.close();
  }
}

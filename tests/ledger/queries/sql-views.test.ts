import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { smallNight } from "../../support/small-night.ts";

test("the views answer from plain SQL", () => {
  const database = new Sqlite(smallNight().paths.ledger, { readonly: true });
  const rows = (sql) => database.prepare(sql).raw().all();
  expect(rows("SELECT time, title, usd, list_usd FROM landings WHERE task = 'b'")).toEqual([
    ["2024-03-04 23:00:00", "Do b", 1, 6],
  ]);
  const counts = ["landings", "model_calls", "gate_runs", "reviews", "failures", "deploys"].map(
    (view) => rows(`SELECT * FROM ${view}`).length,
  );
  expect(counts).toEqual([3, 11, 4, 2, 3, 2]);
  database.close();
});

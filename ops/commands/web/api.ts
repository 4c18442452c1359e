import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import * as z from "zod";
import { Failure, messageOf, UserError } from "../../../common/errors.ts";
import { PROGRAM } from "../../../common/package-files.ts";
import type { Paths } from "../../../config/paths.ts";
import { submit } from "../../../daemon/control/submit.ts";
import type { Reply } from "../../../lanes/socket/client.ts";
import { addTask } from "../../backlog/add-task.ts";
import { nightOf } from "../../report/report.ts";
import { type LedgerFacts, withFacts } from "../../status/facts.ts";
import { pageJson } from "../../web/html.ts";
import { type PageOrder, pageOrder } from "../../web/page-request.ts";
import { backlogView } from "../../web/views/backlog.ts";
import { factoryView } from "../../web/views/factory.ts";
import { lanesView } from "../../web/views/lanes.ts";
import { morningView } from "../../web/views/morning.ts";
import { statsView } from "../../web/views/stats.ts";
import { taskLog, taskPatch, taskView } from "../../web/views/task.ts";

const BODY_MAX_BYTES = 128 * 1024;

export function api(paths: Paths): Hono {
  const send = (context: Context, value: unknown, status: 200 | 400 | 413 | 500 = 200): Response =>
    context.body(pageJson(value), status, { "Content-Type": "application/json" });
  const reading = (read: (facts: LedgerFacts, query: Record<string, string>) => unknown) => async (context: Context) =>
    send(context, await withFacts(paths, (facts) => read(facts, context.req.query())));
  const onError = (context: Context) =>
    send(context, { exit: 2, text: "That is more than the 128 kB that the page takes." }, 413);
  return new Hono()
    .get("/factory", async (context) => send(context, await factoryView(paths)))
    .get(
      "/morning",
      reading((facts, { since }) => morningView(facts, paths, nightOf(facts, { since }))),
    )
    .get(
      "/lanes",
      reading((facts) => lanesView(facts, paths)),
    )
    .get(
      "/backlog",
      reading((facts) => backlogView(facts, paths)),
    )
    .get(
      "/task",
      reading((facts, { id = "" }) => taskView(id, facts, paths)),
    )
    .get(
      "/patch",
      reading((facts, { id = "" }) => taskPatch(id, facts, paths)),
    )
    .get(
      "/log",
      reading(async (facts, { id = "", place }) => ({ text: await taskLog(id, Number(place), facts) })),
    )
    .get(
      "/stats",
      reading((facts, { since }) => statsView(facts, paths, since)),
    )
    .post("/order", bodyLimit({ maxSize: BODY_MAX_BYTES, onError }), async (context) => {
      const parsed = pageOrder.safeParse(await context.req.json().catch(() => undefined));
      if (!parsed.success) throw new UserError(`The page sent something unknown: ${z.prettifyError(parsed.error)}`);
      return send(context, await carryOut(parsed.data, paths));
    })
    .onError((error, context) => {
      const isExpected = error instanceof UserError || error instanceof Failure;
      return send(
        context,
        { exit: error instanceof UserError ? 2 : 1, text: messageOf(error) },
        isExpected ? 400 : 500,
      );
    });
}

async function carryOut(asked: PageOrder, paths: Paths): Promise<Reply> {
  if (asked.kind !== "add") return submit(paths, asked, PROGRAM);
  const { id, file, line, warnings } = await addTask(paths, asked.text);
  return { exit: 0, text: [`Added ${id} at ${file}:${line}.`, ...warnings].join(" ") };
}

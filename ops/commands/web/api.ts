import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import * as z from "zod";
import { Failure, messageOf, UserError } from "../../../common/errors.ts";
import { formatLocation } from "../../../common/format.ts";
import { PROGRAM } from "../../../common/package-files.ts";
import type { Paths } from "../../../config/paths.ts";
import { submit } from "../../../daemon/control/submit.ts";
import type { Reply } from "../../../lanes/socket/client.ts";
import { addTask } from "../../backlog/add-task.ts";
import { resolveReportPeriod } from "../../report/report.ts";
import { type LedgerFacts, withFacts } from "../../status/facts.ts";
import { toPageJson } from "../../web/html.ts";
import { type PageRequest, pageRequestSchema } from "../../web/page-request.ts";
import { buildBacklogView } from "../../web/views/backlog.ts";
import { buildFactoryView } from "../../web/views/factory.ts";
import { buildLanesView } from "../../web/views/lanes.ts";
import { buildMorningView } from "../../web/views/morning.ts";
import { buildStatsView } from "../../web/views/stats.ts";
import { buildTaskView, readTaskLog, readTaskPatch } from "../../web/views/task.ts";

const BODY_MAX_BYTES = 128 * 1024;

export function createApi(paths: Paths): Hono {
  const send = (context: Context, value: unknown, status: 200 | 400 | 413 | 500 = 200): Response =>
    context.body(toPageJson(value), status, { "Content-Type": "application/json" });
  const withFactsHandler =
    (read: (facts: LedgerFacts, query: Record<string, string>) => unknown) => async (context: Context) =>
      send(context, await withFacts(paths, (facts) => read(facts, context.req.query())));
  const onError = (context: Context) =>
    send(context, { exit: 2, text: "The request is over the limit of 128 kB. Shorten the text." }, 413);
  return new Hono()
    .get("/factory", async (context) => send(context, await buildFactoryView(paths)))
    .get(
      "/morning",
      withFactsHandler((facts, { since }) => buildMorningView(facts, paths, resolveReportPeriod(facts, { since }))),
    )
    .get(
      "/lanes",
      withFactsHandler((facts) => buildLanesView(facts, paths)),
    )
    .get(
      "/backlog",
      withFactsHandler((facts) => buildBacklogView(facts, paths)),
    )
    .get(
      "/task",
      withFactsHandler((facts, { id = "" }) => buildTaskView(id, facts, paths)),
    )
    .get(
      "/patch",
      withFactsHandler((facts, { id = "" }) => readTaskPatch(id, facts, paths)),
    )
    .get(
      "/log",
      withFactsHandler(async (facts, { id = "", index }) => ({ text: await readTaskLog(id, Number(index), facts) })),
    )
    .get(
      "/stats",
      withFactsHandler((facts, { since }) => buildStatsView(facts, paths, since)),
    )
    .post("/request", bodyLimit({ maxSize: BODY_MAX_BYTES, onError }), async (context) => {
      const parsed = pageRequestSchema.safeParse(await context.req.json().catch(() => undefined));
      if (!parsed.success) throw new UserError(`The page sent an invalid request: ${z.prettifyError(parsed.error)}`);
      return send(context, await handleRequest(parsed.data, paths));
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

async function handleRequest(request: PageRequest, paths: Paths): Promise<Reply> {
  if (request.kind !== "add") return submit(paths, request, PROGRAM);
  const { id, warnings, ...place } = await addTask(paths, request.text);
  return { exit: 0, text: [`Added ${id} at ${formatLocation(place)}.`, ...warnings].join(" ") };
}

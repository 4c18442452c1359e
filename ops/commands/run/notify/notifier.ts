import { mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { messageOf } from "../../../../common/errors.ts";
import { log } from "../../../../common/log.ts";
import type { DaemonView, Observer } from "../../../../daemon/daemon.ts";
import type { Event } from "../../../../ledger/events/event.ts";
import { findLastNight } from "../../../../ledger/queries/period.ts";
import { formatLocalDate } from "../../../../ledger/queries/throughput.ts";
import { renderMarkdown } from "../../../document/markdown.ts";
import { PLAIN_STYLE, renderText } from "../../../document/text.ts";
import { compact } from "../../../format/compact.ts";
import { buildReportDocument, FULL_LIMITS, ONE_SCREEN_LIMITS } from "../../../report/document.ts";
import { buildReport } from "../../../report/report.ts";
import { oneLine } from "../../../terminal/print.ts";
import { AlertTracker } from "./alert-tracker.ts";
import type { Message } from "./message.ts";
import { deliver, describeSink } from "./sinks.ts";

/** Sends the morning report, and alerts about what stops the factory. Only the daemon's exit waits for it. */
export const startNotifier: Observer = async (daemon) => {
  const { ledger, paths } = daemon;
  const alertTracker = new AlertTracker(ledger.factory);
  const pending = new Set<Promise<void>>();
  const attempt = (what: string, work: () => Promise<unknown>): Promise<void> =>
    work().then(
      () => {},
      (error) => {
        log.warn({ reason: messageOf(error) }, `could not ${what}`);
        process.stderr.write(`${oneLine(`Could not ${what}: ${messageOf(error)}`)}\n`);
      },
    );
  const send = (message: Message) =>
    Promise.all(
      daemon
        .facts()
        .config.notify.map((sink) => attempt(`notify ${describeSink(sink)}`, () => deliver(sink, message, paths))),
    );

  async function react(event: Event): Promise<void> {
    if (event.kind === "report.due") {
      const { message, markdown } = await buildMorningMessage(daemon, event);
      await Promise.all([
        attempt("save the report", async () => saveReport(markdown, daemon, event.at)),
        send(message),
      ]);
    }
    const alert = alertTracker.alertFor(event, daemon.facts);
    if (!alert) return;
    const text = compact(alert.reason, alert.next).map(oneLine).join("\n→ ");
    await send({
      kind: "stopped",
      title: `Nightmill needs you: ${oneLine(basename(paths.checkout))}`,
      summary: text,
      text,
    });
  }

  const stopListening = ledger.listen((event) => {
    const reaction = attempt("notify", () => react(event)).finally(() => pending.delete(reaction));
    pending.add(reaction);
  });
  return async () => {
    stopListening();
    await Promise.all(pending);
  };
};

/** Each report starts where the last one ended, so that no landing falls between two. */
async function buildMorningMessage(daemon: DaemonView, due: Event): Promise<{ message: Message; markdown: string }> {
  const facts = daemon.facts();
  const ledger = facts.records;
  const last = ledger.latest("report.due", 2).find(({ seq }) => seq < due.seq);
  const period = last ? { from: last.at + 1, to: due.at } : findLastNight(ledger, due.at);
  const report = await buildReport(facts, daemon.paths, period);
  const content = buildReportDocument(report, ONE_SCREEN_LIMITS);
  const title = `Nightmill: ${oneLine(report.project)}`;
  const text = renderText(content, PLAIN_STYLE).join("\n");
  return {
    message: { kind: "report", title, summary: content.summary, text },
    markdown: renderMarkdown(buildReportDocument(report, FULL_LIMITS)),
  };
}

function saveReport(markdown: string, { paths }: DaemonView, at: number): void {
  const folder = join(paths.state, "reports");
  const date = new Date(at);
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(folder, `${formatLocalDate(date)}-${date.toTimeString().slice(0, 8).replaceAll(":", "")}.md`),
    markdown,
  );
}

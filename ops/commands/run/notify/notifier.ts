import { mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { messageOf } from "../../../../common/errors.ts";
import { log } from "../../../../common/log.ts";
import type { DaemonView, Observer } from "../../../../daemon/daemon.ts";
import type { Event } from "../../../../ledger/events/event.ts";
import { findLastNight } from "../../../../ledger/queries/period.ts";
import { formatLocalDate } from "../../../../ledger/queries/throughput.ts";
import { sheetAsMarkdown } from "../../../document/markdown.ts";
import { PLAIN, sheetAsText } from "../../../document/text.ts";
import { compact } from "../../../format/compact.ts";
import { AMPLE, ONE_SCREEN, reportSheet } from "../../../report/document.ts";
import { reportOf } from "../../../report/report.ts";
import { oneLine } from "../../../terminal/print.ts";
import { Stoppages } from "./alert-tracker.ts";
import type { Message } from "./message.ts";
import { deliver, nameOf } from "./sinks.ts";

/** Tells the owner of the morning, and of what stops the factory. Nothing waits for it but the daemon's exit. */
export const notifier: Observer = async (daemon) => {
  const { ledger, paths } = daemon;
  const stoppages = new Stoppages(ledger.factory);
  const underWay = new Set<Promise<void>>();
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
        .config.notify.map((sink) => attempt(`notify ${nameOf(sink)}`, () => deliver(sink, message, paths))),
    );

  async function react(event: Event): Promise<void> {
    if (event.kind === "report.due") {
      const { message, markdown } = await morningOf(daemon, event);
      await Promise.all([attempt("keep the report", async () => keep(markdown, daemon, event.at)), send(message)]);
    }
    const stoppage = stoppages.after(event, daemon.facts);
    if (!stoppage) return;
    const text = compact(stoppage.reason, stoppage.next).map(oneLine).join("\n→ ");
    await send({
      kind: "stopped",
      title: `Nightmill needs you: ${oneLine(basename(paths.checkout))}`,
      summary: text,
      text,
    });
  }

  const stopListening = ledger.listen((event) => {
    const reaction = attempt("notify", () => react(event)).finally(() => underWay.delete(reaction));
    underWay.add(reaction);
  });
  return async () => {
    stopListening();
    await Promise.all(underWay);
  };
};

/** It takes up where the last one left off, so that no landing falls between two. */
async function morningOf(daemon: DaemonView, due: Event): Promise<{ message: Message; markdown: string }> {
  const facts = daemon.facts();
  const ledger = facts.records;
  const last = ledger.latest("report.due", 2).find(({ seq }) => seq < due.seq);
  const period = last ? { from: last.at + 1, to: due.at } : findLastNight(ledger, due.at);
  const report = await reportOf(facts, daemon.paths, period);
  const sheet = reportSheet(report, ONE_SCREEN);
  const [title, text] = [`Nightmill: ${oneLine(report.project)}`, sheetAsText(sheet, PLAIN).join("\n")];
  return {
    message: { kind: "report", title, summary: sheet.summary, text },
    markdown: sheetAsMarkdown(reportSheet(report, AMPLE)),
  };
}

function keep(markdown: string, { paths }: DaemonView, at: number): void {
  const [folder, date] = [join(paths.state, "reports"), new Date(at)];
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(folder, `${formatLocalDate(date)}-${date.toTimeString().slice(0, 8).replaceAll(":", "")}.md`),
    markdown,
  );
}

import { log } from "../../../../common/log.ts";
import type { Observer } from "../../../../daemon/daemon.ts";

/** Loads the notifier only if the config asks for one, or once a reload may have. */
export const startNotifierWhenNeeded: Observer = async (daemon) => {
  const start = async () => (await import("./notifier.ts")).startNotifier(daemon);
  const { config } = daemon.facts();
  if (config.notify.length > 0 || config.schedule.report) return start();
  let started: ReturnType<Observer> | undefined;
  const stopListening = daemon.ledger.listen(({ kind }) => {
    if (kind === "config.reloaded") started ??= start().catch((error) => () => log.warn({ err: error }, "no notifier"));
  });
  return async () => {
    stopListening();
    await (await started)?.();
  };
};

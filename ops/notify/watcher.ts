import type { Watcher } from "../../daemon/daemon.ts";

/** Loads the notifier only if the config asks for one, or once a reload may have. */
export const watchToNotify: Watcher = async (factory, log) => {
  const start = async () => (await import("./notifier.ts")).notifier(factory, log);
  if (factory.config.notify.length > 0 || factory.config.schedule.report) return start();
  let started: ReturnType<Watcher> | undefined;
  const stopListening = factory.ledger.listen(({ kind }) => {
    if (kind === "config.reloaded") started ??= start().catch((error) => () => log.warn({ err: error }, "no notifier"));
  });
  return async () => {
    stopListening();
    await (await started)?.();
  };
};

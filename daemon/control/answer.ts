import { messageOf, UserError } from "../../common/errors.ts";
import { loadConfig } from "../../config/load.ts";
import { openSandbox } from "../../lanes/sandbox/sandbox.ts";
import { copiedFingerprint } from "../../lanes/workspace/copied-files.ts";
import type { Daemon } from "../daemon.ts";
import type { Factory } from "../factory.ts";
import { guardData } from "../research/data.ts";
import { decide } from "./decide.ts";
import { runErrand } from "./errands.ts";
import { type Decision, isDecision, type Reply, type Request } from "./requests.ts";

const FIXED_AT_START = ["remote", "branch", "backlog"] as const;

/** Answers the owner. The daemon does not end by itself while it does. */
export function answer(daemon: Daemon, request: Request, hangUp: AbortSignal): Promise<Reply> {
  daemon.log.info({ request: request.kind }, "request");
  const reply = replyTo(daemon, request, AbortSignal.any([hangUp, daemon.factory.halt.signal]));
  daemon.loop.attend(reply.catch(() => {}));
  return reply;
}

async function replyTo(daemon: Daemon, request: Request, signal: AbortSignal): Promise<Reply> {
  const { factory, loop } = daemon;
  await factory.queueFiles.refresh();
  if (isDecision(request)) return apply(factory, request);
  switch (request.kind) {
    case "stop":
      if (request.now) loop.halt("you stopped it");
      else loop.drain("you stopped it");
      return {
        exit: 0,
        text: request.now ? "Stopping now; unfinished work is kept." : "Stopping once what is running has finished.",
      };
    case "reload":
      return reload(factory);
    case "config":
      return { exit: 0, text: JSON.stringify(factory.config) };
    case "added":
      factory.queueFiles.settle(request.task);
      return { exit: 0, text: "" };
    case "note":
    case "job":
      throw new UserError(`\`nightmill ${request.kind}\` is for builders, inside a lane.`);
    default:
      return runErrand(daemon, request, signal);
  }
}

async function apply(factory: Factory, decision: Decision): Promise<Reply> {
  const { ledger, paths, queue, queueFiles } = factory;
  const { event, text } = await queue.between(() => {
    const ruling = decide(decision, ledger, queueFiles.wanted);
    ruling.patch?.(paths.checkout);
    ledger.append(ruling.event);
    return ruling;
  });
  // The answer waits, so that a `retry` which follows finds the task at rest.
  if (event.kind === "task.cancelled") await factory.stopTask(event.task);
  return { exit: 0, text };
}

async function reload(factory: Factory): Promise<Reply> {
  const { paths, ledger, runtimeFolder } = factory;
  try {
    const config = loadConfig(paths.checkout);
    const changed = FIXED_AT_START.find((key) => config[key] !== factory.config[key]);
    if (changed)
      throw new UserError(
        `nightmill.yaml: a new \`${changed}\` needs a restart: nightmill stop, then nightmill start.`,
      );
    copiedFingerprint({ config, paths });
    await guardData({ config, paths, clone: factory.clone }, factory.trunk.head);
    const sandbox = await openSandbox({ settings: config.sandbox, paths, runtimeFolder });
    // Between two pushes, so that nothing gated by the old rules lands under the new.
    await factory.queue.forget(() => {
      ledger.append({ kind: "config.reloaded", lanes: config.lanes });
      Object.assign(factory, { config, sandbox });
    });
    return { exit: 0, text: "Reloaded nightmill.yaml." };
  } catch (error) {
    ledger.append({ kind: "config.refused", reason: messageOf(error) });
    throw new UserError(`${messageOf(error)}\nThe daemon goes on with its last good config.`);
  }
}

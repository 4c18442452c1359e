import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { quote } from "shell-quote";
import * as z from "zod";
import type { Access } from "../process/process.ts";
import { BUILDER_SOCKET_VARIABLE, socketPath } from "../socket/client.ts";
import { type Handler, serve } from "../socket/server.ts";

const builderRequest = z.discriminatedUnion(
  "kind",
  [
    z.object({ kind: z.literal("check"), subject: z.string().max(200).optional() }),
    z.object({ kind: z.literal("note"), text: z.string() }),
    z.object({ kind: z.literal("job"), command: z.string(), repeatable: z.boolean().optional() }),
  ],
  "Only check, note and job work inside a lane.",
);

export type BuilderRequest = z.output<typeof builderRequest>;

export interface BuilderSocket {
  env: Record<string, string>;
  access: Access;
  /** A builder that is waiting for an answer is not hanging, so its time limits are paused. */
  isAnswering: () => boolean;
  close: () => Promise<void>;
}

/** Gives builders a `nightmill` command, and each of them a socket of its own that lasts for one run. */
export class BuilderSockets {
  readonly #binFolder: string;
  readonly #runtimeFolder: string;
  readonly #program: string;
  #opened = 0;

  constructor(stateFolder: string, runtimeFolder: string, program: string) {
    this.#binFolder = join(stateFolder, "bin");
    this.#runtimeFolder = runtimeFolder;
    this.#program = program;
    const argv = [process.execPath, program];
    mkdirSync(this.#binFolder, { recursive: true });
    writeFileSync(join(this.#binFolder, "nightmill"), `#!/bin/sh\nexec ${quote(argv)} "$@"\n`, { mode: 0o755 });
    if (process.platform === "win32")
      writeFileSync(join(this.#binFolder, "nightmill.cmd"), `@"${argv.join('" "')}" %*\r\n`);
  }

  async open(handle: Handler<BuilderRequest>): Promise<BuilderSocket> {
    const path = socketPath(this.#runtimeFolder, `builder-${++this.#opened}`);
    let answering = 0;
    const close = await serve(path, builderRequest, (request, signal) => {
      answering += 1;
      return handle(request, signal).finally(() => {
        answering -= 1;
      });
    });
    return {
      env: { [BUILDER_SOCKET_VARIABLE]: path },
      access: { readable: [path, dirname(this.#program), process.execPath], path: [this.#binFolder] },
      isAnswering: () => answering > 0,
      close,
    };
  }
}

#!/usr/bin/env node
import { CommanderError } from "commander";
import { Failure, UserError } from "../../common/errors.ts";
import { stripControls } from "../terminal/print.ts";
import { buildProgram } from "./program.ts";

// A closed pipe, as in `nightmill status | head` or a closed terminal, is no reason to stop the work.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

try {
  await buildProgram().parseAsync();
} catch (error) {
  process.exitCode = exitCodeOf(error);
}

function exitCodeOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const isExpected =
    error instanceof UserError || error instanceof Failure || (error instanceof Error && "syscall" in error);
  process.stderr.write(
    `${stripControls(isExpected ? error.message : String(error instanceof Error ? error.stack : error))}\n`,
  );
  return error instanceof UserError ? 2 : 1;
}

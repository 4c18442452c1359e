import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "../../common/errors.ts";
import type { ExitStatus, ProcessResult, ProcessSpec } from "./process.ts";

export const OUTPUT_LIMIT_MB = 64;
const LIMIT_BYTES = OUTPUT_LIMIT_MB * 2 ** 20;
const TAIL_BYTES = 8 * 1024;
// A command agent's whole answer is read from here.
const STDOUT_TAIL_BYTES = 256 * 1024;
const NEWLINE = 10;
const LINE_READERS = { stdout: "onLine", stderr: "onErrorLine" } as const;

type Stream = keyof typeof LINE_READERS;

/** Takes a process's output to its log, and keeps only tails. */
export class Output {
  readonly #spec: ProcessSpec;
  readonly #fail: (exit: ExitStatus) => void;
  readonly #tails = { log: new Tail(TAIL_BYTES), stdout: new Tail(STDOUT_TAIL_BYTES), stderr: new Tail(TAIL_BYTES) };
  #file: number | undefined;
  readonly #openLines: Record<Stream, Buffer[]> = { stdout: [], stderr: [] };
  #receivedBytes = 0;
  #loggedBytes = 0;

  constructor(spec: ProcessSpec, fail: (exit: ExitStatus) => void) {
    this.#spec = spec;
    this.#fail = fail;
    mkdirSync(dirname(spec.logFile), { recursive: true });
    this.#file = openSync(spec.logFile, "a", 0o600);
  }

  /** False once the process has printed too much. */
  receive(stream: Stream, whole: Buffer): boolean {
    const chunk = whole.subarray(0, LIMIT_BYTES - this.#receivedBytes);
    this.#receivedBytes += chunk.length;
    this.#tails[stream].add(chunk);
    if (this.#spec[LINE_READERS[stream]]) this.#splitLines(stream, chunk);
    else if (stream === "stderr" || !this.#spec.talk) this.#write(chunk);
    if (chunk.length < whole.length) this.#fail({ kind: "output-limit" });
    return chunk.length === whole.length;
  }

  logLine(text: string): void {
    this.#write(Buffer.from(text.endsWith("\n") ? text : `${text}\n`));
  }

  close(): Pick<ProcessResult, "tail" | "stdoutTail" | "stderrTail"> {
    for (const stream of ["stdout", "stderr"] as const) if (this.#openLines[stream].length > 0) this.#endLine(stream);
    this.#withFile(closeSync);
    this.#file = undefined;
    const { log, stdout, stderr } = this.#tails;
    return { tail: log.text(), stdoutTail: stdout.text(), stderrTail: stderr.text() };
  }

  #splitLines(stream: Stream, chunk: Buffer): void {
    let from = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, from)) {
      this.#openLines[stream].push(chunk.subarray(from, end));
      this.#endLine(stream);
      from = end + 1;
    }
    if (from < chunk.length) this.#openLines[stream].push(chunk.subarray(from));
  }

  #endLine(stream: Stream): void {
    const line = Buffer.concat(this.#openLines[stream].splice(0)).toString().replace(/\r$/, "");
    try {
      const text = this.#spec[LINE_READERS[stream]]?.(line);
      if (text !== undefined) this.logLine(text);
    } catch (error) {
      this.#fail({ kind: "could-not-run", reason: `its output could not be read (${messageOf(error)})` });
    }
  }

  // A blocking write is the backpressure: no more is read from the process until the disk has taken this.
  #write(whole: Buffer): void {
    const chunk = whole.subarray(0, LIMIT_BYTES - this.#loggedBytes);
    this.#loggedBytes += chunk.length;
    this.#tails.log.add(chunk);
    this.#withFile((file) => writeFileSync(file, chunk));
    if (chunk.length < whole.length) this.#fail({ kind: "output-limit" });
  }

  #withFile(use: (file: number) => void): void {
    try {
      if (this.#file !== undefined) use(this.#file);
    } catch (error) {
      this.#fail({ kind: "could-not-run", reason: `${this.#spec.logFile} could not be written (${messageOf(error)})` });
    }
  }
}

class Tail {
  readonly #limitBytes: number;
  #chunks: Buffer[] = [];
  #bytes = 0;

  constructor(limitBytes: number) {
    this.#limitBytes = limitBytes;
  }

  add(chunk: Buffer): void {
    if (chunk.length === 0) return;
    this.#chunks.push(chunk);
    this.#bytes += chunk.length;
    if (this.#bytes < 2 * this.#limitBytes) return;
    this.#chunks = [this.#last()];
    this.#bytes = this.#limitBytes;
  }

  text(): string {
    const text = this.#last().toString();
    // The cut may have gone through a character.
    return this.#bytes < this.#limitBytes ? text : text.replace(/^\uFFFD{1,3}/, "");
  }

  #last(): Buffer {
    return Buffer.concat(this.#chunks).subarray(-this.#limitBytes);
  }
}

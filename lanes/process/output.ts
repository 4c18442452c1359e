import { closeSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "../../common/errors.ts";
import { endOf, plainText } from "../../common/plain-text.ts";
import { maskSecrets, StreamMasker } from "../../common/secrets.ts";
import type { ExitStatus, ProcessResult, ProcessSpec } from "./process.ts";

export const OUTPUT_LIMIT_MB = 64;
const LIMIT_BYTES = OUTPUT_LIMIT_MB * 2 ** 20;
const TAIL_BYTES = 8 * 1024;
// Colours can make up most of the output, and are taken out of the tail.
const COLOURED_TAIL_BYTES = 8 * TAIL_BYTES;
// A command agent's whole answer is read from here.
const STDOUT_TAIL_BYTES = 256 * 1024;
const NEWLINE = 10;
const LINE_CALLBACKS = { stdout: "onLine", stderr: "onErrorLine" } as const;

type Stream = keyof typeof LINE_CALLBACKS;

/** Writes a process's output to its log file with secrets masked, and keeps only the end of it in memory. */
export class OutputCapture {
  readonly #spec: ProcessSpec;
  readonly #fail: (exit: ExitStatus) => void;
  readonly #tails = {
    log: new TailBuffer(COLOURED_TAIL_BYTES),
    stdout: new TailBuffer(STDOUT_TAIL_BYTES),
    stderr: new TailBuffer(TAIL_BYTES),
  };
  #file: number | undefined;
  readonly #partialLines: Record<Stream, Buffer[]> = { stdout: [], stderr: [] };
  readonly #maskers: Record<Stream, StreamMasker> = { stdout: new StreamMasker(), stderr: new StreamMasker() };
  #receivedBytes = 0;
  #loggedBytes = 0;

  constructor(spec: ProcessSpec, fail: (exit: ExitStatus) => void) {
    this.#spec = spec;
    this.#fail = fail;
    mkdirSync(dirname(spec.logFile), { recursive: true });
    this.#file = openSync(spec.logFile, "a", 0o600);
  }

  /** Returns false once the process has printed more than the limit. */
  receive(stream: Stream, whole: Buffer): boolean {
    const chunk = whole.subarray(0, LIMIT_BYTES - this.#receivedBytes);
    this.#receivedBytes += chunk.length;
    this.#tails[stream].add(chunk);
    if (this.#spec[LINE_CALLBACKS[stream]]) this.#splitLines(stream, chunk);
    else if (stream === "stderr" || !this.#spec.runProtocol) this.#write(this.#maskers[stream].push(chunk));
    if (chunk.length < whole.length) this.#fail({ kind: "output-limit" });
    return chunk.length === whole.length;
  }

  logLine(text: string): void {
    this.#write(Buffer.from(maskSecrets(text.endsWith("\n") ? text : `${text}\n`)));
  }

  close(): Pick<ProcessResult, "tail" | "stdoutTail" | "stderrTail"> {
    for (const stream of ["stdout", "stderr"] as const)
      if (this.#partialLines[stream].length > 0) this.#endLine(stream);
    for (const masker of Object.values(this.#maskers)) this.#write(masker.flush());
    this.#withFile(closeSync);
    this.#file = undefined;
    const { log, stdout, stderr } = this.#tails;
    const tail = endOf(plainText(log.text()), TAIL_BYTES);
    return { tail, stdoutTail: stdout.text(), stderrTail: maskSecrets(stderr.text()) };
  }

  // Not node:readline, which also splits at a lone \r, nor split2, which takes quadratic time on one long line.
  #splitLines(stream: Stream, chunk: Buffer): void {
    let from = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, from)) {
      this.#partialLines[stream].push(chunk.subarray(from, end));
      this.#endLine(stream);
      from = end + 1;
    }
    if (from < chunk.length) this.#partialLines[stream].push(chunk.subarray(from));
  }

  #endLine(stream: Stream): void {
    const line = Buffer.concat(this.#partialLines[stream].splice(0)).toString().replace(/\r$/, "");
    try {
      const text = this.#spec[LINE_CALLBACKS[stream]]?.(line);
      if (text !== undefined) this.logLine(text);
    } catch (error) {
      this.#fail({ kind: "could-not-run", reason: `its output could not be read (${messageOf(error)})` });
    }
  }

  // The blocking write provides backpressure: nothing more is read from the process until this chunk is written.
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

class TailBuffer {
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
    // Truncation may have split a multi-byte character.
    return this.#bytes < this.#limitBytes ? text : text.replace(/^\uFFFD{1,3}/, "");
  }

  #last(): Buffer {
    return Buffer.concat(this.#chunks).subarray(-this.#limitBytes);
  }
}

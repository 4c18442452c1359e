import { type TestResult, testName } from "./result.ts";

const STATUSES = { ok: "passed", FAILED: "failed", ignored: "skipped" } as const;
const RESULT = /^test (.+?) \.\.\. (ok|FAILED|ignored)\b/;
const MODE = / - (should panic|compile fail|compile)$/;
const DOC_TEST = /^(\S+) - (.*)\(line \d+\)$/;
const OUTPUT_START = /^---- (.+) stdout ----$/;
const OUTPUT_END = /^(failures:|successes:|stack backtrace:|note: run with `RUST_BACKTRACE.*)$/;

/** Reads the `test a::b ... ok` lines of `cargo test`. */
export function readCargo(lines: string[]): TestResult[] {
  const tests: TestResult[] = [];
  // Two crates may each have a test of one name. A test's output follows the results of its own crate.
  const latest = new Map<string, TestResult>();
  let printing: TestResult | undefined;
  for (const line of lines) {
    const [, title, word] = RESULT.exec(line) ?? [];
    const [, printer] = OUTPUT_START.exec(line) ?? [];
    if (title) {
      const bare = title.replace(MODE, "");
      const test = { name: nameOf(bare), status: STATUSES[word as keyof typeof STATUSES] };
      tests.push(test);
      latest.set(bare, test);
    } else if (printer) printing = latest.get(printer.replace(MODE, ""));
    else if (OUTPUT_END.test(line)) printing = undefined;
    else if (printing) printing.message = `${printing.message ?? ""}${line.replace(/^thread '.*' (\(\d+\) )?/, "")}\n`;
  }
  return tests;
}

function nameOf(title: string): string {
  const [, file, item = ""] = DOC_TEST.exec(title) ?? [];
  // An example in a crate's own documentation belongs to no item, and has only its file for a name.
  return testName(file ? ["doc", ...(item.trim() || file).split("::")] : title.split("::"));
}

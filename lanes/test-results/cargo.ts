import { type TestResult, testName } from "./result.ts";

const STATUSES = { ok: "passed", FAILED: "failed", ignored: "skipped" } as const;
const RESULT = /^test (.+?) \.\.\. (ok|FAILED|ignored)\b/;
const MODE = / - (should panic|compile fail|compile)$/;
const DOC_TEST = /^(\S+) - (.*)\(line \d+\)$/;

/** Reads the `test a::b ... ok` lines of `cargo test`. */
export function readCargo(lines: string[]): TestResult[] {
  return lines.flatMap((line) => {
    const [, title, word] = RESULT.exec(line) ?? [];
    return title ? [{ name: nameOf(title.replace(MODE, "")), status: STATUSES[word as keyof typeof STATUSES] }] : [];
  });
}

function nameOf(title: string): string {
  const [, file, item = ""] = DOC_TEST.exec(title) ?? [];
  // An example in a crate's own documentation belongs to no item, and has only its file for a name.
  return testName(file ? ["doc", ...(item.trim() || file).split("::")] : title.split("::"));
}

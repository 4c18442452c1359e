import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readTextOrEmpty } from "../../common/text-file.ts";
import type { TestResult } from "../../lanes/test-results/read.ts";

/** The results by test of each run that passed, by cache key. They are too large for the ledger, and are pruned like logs. */
export class TestResultStore {
  readonly #folder: string;

  constructor(logs: string) {
    this.#folder = join(logs, "test-results");
  }

  save(key: string, tests: TestResult[]): void {
    mkdirSync(this.#folder, { recursive: true });
    writeFileSync(this.#fileOf(key), JSON.stringify(tests));
  }

  load(key: string): TestResult[] | undefined {
    try {
      return JSON.parse(readTextOrEmpty(this.#fileOf(key)));
    } catch {
      // It was never saved, or a kill cut it short.
      return undefined;
    }
  }

  #fileOf(key: string): string {
    return join(this.#folder, `${key}.json`);
  }
}

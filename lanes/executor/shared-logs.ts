import { rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { messageOf } from "../../common/errors.ts";
import { log } from "../../common/log.ts";
import { plainText } from "../../common/plain-text.ts";
import { makePrivateFolder } from "../../config/paths.ts";
import { readRegularFile } from "../test-results/report-files.ts";

/**
 * Copies of the logs that one builder may read. They lie beside its worktree and not in it, so that they cannot become
 * part of its change, and no link of the builder's can redirect what the daemon writes.
 */
export class SharedLogs {
  readonly folder: string;

  constructor(worktree: string) {
    this.folder = `${worktree}.logs`;
  }

  /** A crash may have left another task's logs. */
  async open(): Promise<void> {
    await this.close();
    makePrivateFolder(this.folder);
  }

  /** The path of the copy, without escape codes. Nothing if the log is empty, has been pruned, or cannot be copied. */
  async share(logFile: string | undefined): Promise<string | undefined> {
    if (!logFile) return undefined;
    const copy = join(this.folder, basename(logFile));
    try {
      const text = await readRegularFile(logFile);
      if (!text) return undefined;
      await writeFile(copy, plainText(text), { mode: 0o600 });
      return copy;
    } catch (error) {
      log.warn({ logFile, reason: messageOf(error) }, "a log could not be shared with the builder");
      return undefined;
    }
  }

  close(): Promise<void> {
    return rm(this.folder, { recursive: true, force: true });
  }
}

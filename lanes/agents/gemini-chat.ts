import { lstatSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { listFolder } from "./cli-files.ts";

/** Finds a conversation's file, whichever worktree it took place in. */
export function findChat(chatsFolder: string, id: string): string | undefined {
  return listFolder(chatsFolder)
    .map((project) => join(chatsFolder, project, "chats"))
    .flatMap((chats) => listFolder(chats).map((name) => join(chats, name)))
    .find((file) => file.endsWith(`-${id.slice(0, 8)}.jsonl`));
}

/** When its request is stopped, Gemini may still have time to rewind to before the prompt, and so forget the task. */
export function undoLastRewind(chatsFolder: string, id: string): void {
  const file = findChat(chatsFolder, id);
  // The agent can put a link or a pipe in its place.
  if (!file || !lstatSync(file).isFile()) return;
  const bytes = readFileSync(file);
  const at = bytes.lastIndexOf('\n{"$rewindTo"');
  if (at >= 0 && !bytes.includes('\n{"id"', at)) truncateSync(file, at + 1);
}

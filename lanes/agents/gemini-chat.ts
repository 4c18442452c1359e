import { join } from "node:path";
import { listFolder } from "./cli-files.ts";

/** Finds a conversation's file, whichever worktree it took place in. */
export function findChat(chatsFolder: string, id: string): string | undefined {
  return listFolder(chatsFolder)
    .map((project) => join(chatsFolder, project, "chats"))
    .flatMap((chats) => listFolder(chats).map((name) => join(chats, name)))
    .find((file) => file.endsWith(`-${id.slice(0, 8)}.jsonl`));
}

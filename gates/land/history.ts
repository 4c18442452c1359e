import { toOneLine } from "../../common/format.ts";
import type { Clone } from "../../lanes/git/clone.ts";

/** What a landed line said. The commits of release 0.1.0 do not have it. */
interface Line {
  title: string;
  contentHash: string;
}

type Claim = { task: string; line?: Line } & ({ kind: "landed" | "verified" } | { kind: "reverted"; byHand: boolean });
export type HistoryEntry = Claim & { commit: string; subject: string };

const CLAIM =
  /^(?:Nightmill-(Task|Revert): (\S+)(?:\r?\nNightmill-Line: (\S+)(.*(?:\r?\n .+)*))?\s*$|This reverts commit ([0-9a-f]{7,64})\b)/gm;
const REVERTS_DEEP_MAX = 20;

/** What the commits after `since` say has landed or was taken back, oldest first. */
export async function readHistory(clone: Clone, since: string | undefined, head: string): Promise<HistoryEntry[]> {
  const range = since && (await clone.objects.info(since)) ? `${since}..${head}` : head;
  const filters = ["--grep=^Nightmill-Task: ", "--grep=^This reverts commit ", "--basic-regexp", "--no-show-signature"];
  const log = await clone.git.text(["log", "--reverse", "--topo-order", "-z", "--format=%H%n%B", ...filters, range]);
  const entries: HistoryEntry[] = [];
  for (const text of log.split("\0").filter(Boolean)) {
    const [commit = "", subject = "", ...lines] = text.split("\n");
    for (const claim of await claimsOf(clone, lines.join("\n"))) entries.push({ ...claim, commit, subject });
  }
  return entries;
}

/**
 * What a commit message says about tasks, in order; a squash joins several messages. A revert says the opposite of
 * the commit that it reverts, so reverting a revert brings the task back.
 */
async function claimsOf(clone: Clone, message: string, depth = 0): Promise<Claim[]> {
  const kind = /^Nightmill-Outcome: verified$/m.test(message) ? "verified" : "landed";
  const byHand = !/^Nightmill-Revert: /m.test(message);
  const opposite = ({ kind, task, line }: Claim): Claim =>
    kind === "reverted" ? { kind: "landed", task, line } : { kind: "reverted", task, line, byHand };
  const claims: Claim[] = [];
  for (const [, trailer, task, contentHash, title = "", reverted] of message.matchAll(CLAIM)) {
    const line = contentHash ? { title: toOneLine(title), contentHash } : undefined;
    if (task) claims.push(trailer === "Task" ? { kind, task, line } : { kind: "reverted", task, byHand });
    if (!reverted || depth === REVERTS_DEEP_MAX) continue;
    const undone = await claimsOf(clone, String((await clone.objects.read(reverted)) ?? ""), depth + 1);
    claims.push(...undone.reverse().map(opposite));
  }
  return claims;
}

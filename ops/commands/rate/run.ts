import { on } from "node:events";
import { emitKeypressEvents, type Key } from "node:readline";
import { UserError } from "../../../common/errors.ts";
import { plural, shortCommit } from "../../../common/format.ts";
import { PROGRAM } from "../../../common/package-files.ts";
import { findPaths, type Paths } from "../../../config/paths.ts";
import { submit } from "../../../daemon/control/submit.ts";
import { queryUnratedLandings } from "../../../ledger/queries/landings.ts";
import { readLedger } from "../../../ledger/reader.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { printReply, submitRequest } from "../../cli/requests.ts";
import { compact } from "../../format/compact.ts";
import { formatClockTime } from "../../format/time.ts";
import { colorize, oneLine, print } from "../../terminal/print.ts";

const ANSWERS = new Map([
  ["yes", true],
  ["y", true],
  ["no", false],
  ["n", false],
]);
const LANDINGS_MAX = 50;

export const run: CommandHandler = async ({ folder, args: [task, answer = ""] }) => {
  if (task === undefined && process.stdin.isTTY) return rateInteractively(findPaths(folder));
  const worthIt = ANSWERS.get(answer.toLowerCase());
  if (task === undefined || worthIt === undefined)
    throw new UserError(`Say whether a landing was worth it: nightmill rate ${task ?? "<task>"} yes, or no.`);
  return submitRequest(folder, { kind: "rate", task, worthIt });
};

async function rateInteractively(paths: Paths): Promise<number> {
  const landings = await readLedger(paths.ledger, (ledger) =>
    queryUnratedLandings(ledger, { from: 0, to: Date.now() }, LANDINGS_MAX),
  );
  if (landings.length === 0) {
    print("No landing waits for a rating.");
    return 0;
  }
  emitKeypressEvents(process.stdin);
  process.stdin.setRawMode(true);
  const keys = on(process.stdin, "keypress");
  print(`${plural(landings.length, "landing")}, latest first. Was it worth it? y yes, n no, s skip, q quit`);
  try {
    for (const { task, title, commit, size, at } of landings.reverse()) {
      const facts = compact(shortCommit(commit), size && `+${size.added} -${size.removed}`, formatClockTime(at)).join(
        ", ",
      );
      process.stdout.write(`${oneLine(title)} ${colorize("dim", `(${facts})`)} `);
      const key = await readAnswerKey(keys);
      print(key);
      if (key === "q") break;
      const worthIt = ANSWERS.get(key);
      const reply = worthIt !== undefined && (await submit(paths, { kind: "rate", task, worthIt }, PROGRAM));
      if (reply && reply.exit !== 0) return printReply(reply);
    }
    return 0;
  } finally {
    process.stdin.setRawMode(false).pause();
  }
}

async function readAnswerKey(keys: AsyncIterator<Key[]>): Promise<string> {
  for (;;) {
    const { name = "", ctrl } = (await keys.next()).value[1];
    if (name === "escape" || (ctrl && (name === "c" || name === "d"))) return "q";
    if (["y", "n", "s", "q"].includes(name)) return name;
  }
}

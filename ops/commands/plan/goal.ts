import { statSync } from "node:fs";
import { parse, resolve } from "node:path";
import { UserError } from "../../../common/errors.ts";
import { readTextFile } from "../../../common/text-file.ts";

/** Fits in a request to the daemon, and leaves a model room to read the repository. */
const GOAL_CHARACTERS = 100_000;
const LOOKS_LIKE_PATH = /^[\w.~/-]+(\/[\w.-]*|\.[a-z]\w{0,7})$/i;

/** What `nightmill plan` was given: a file's text, or else the words themselves. */
export function readGoal(folder: string, args: string[]): { text: string; name: string } {
  const given = args.join(" ");
  const file = resolve(folder, given);
  const isFile = given.trim() !== "" && exists(file);
  // A mistyped path must not be paid for as a goal.
  if (!isFile && LOOKS_LIKE_PATH.test(given))
    throw new UserError(`${file} does not exist. Name a file, or say the goal in a few words.`);
  const text = (isFile ? (readTextFile(file, { megabytes: 1, what: "a document to plan" }) ?? "") : given).trim();
  const what = isFile ? file : "The goal";
  if (text === "") throw new UserError(`${what} is empty. Say what is wanted.`);
  if (text.includes("\0")) throw new UserError(`${what} is not plain text. Save it as UTF-8 text.`);
  if (text.length > GOAL_CHARACTERS)
    throw new UserError(`${what} is past the limit of 100,000 characters. Plan it one part at a time.`);
  return { text, name: isFile ? parse(file).name : given.slice(0, 200) };
}

function exists(file: string): boolean {
  try {
    return statSync(file, { throwIfNoEntry: false }) !== undefined;
  } catch {
    // A long goal is no valid file name.
    return false;
  }
}

import { createInterface } from "node:readline/promises";

/** The owner's answer, trimmed. Nothing if Ctrl-C or Ctrl-D closes the question. */
export async function ask(question: string): Promise<string | undefined> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<undefined>((settle) => terminal.once("close", () => settle(undefined)));
  const answer = await Promise.race([terminal.question(question).catch(() => undefined), closed]);
  terminal.close();
  return answer?.trim();
}

import { createInterface } from "node:readline/promises";

/** The owner's answer, trimmed. Undefined after Ctrl-C or Ctrl-D. */
export async function prompt(question: string): Promise<string | undefined> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<undefined>((resolve) => terminal.once("close", () => resolve(undefined)));
  const answer = await Promise.race([terminal.question(question).catch(() => undefined), closed]);
  terminal.close();
  return answer?.trim();
}

import type { AskCall, Run } from "./agent.ts";
import { joinAccess, type Launch, runAgent, withEmptyFolder } from "./run.ts";

/** Runs a question in an empty folder, or in the one that it may read, and parses the answer. */
export function runQuestion(call: AskCall, launch: Omit<Launch, "cwd">): Promise<Run> {
  return withEmptyFolder(async (empty) => {
    const access = joinAccess(launch.access, { readable: call.readFolder ? [call.readFolder] : [] });
    const run = await runAgent(call, { ...launch, access, cwd: call.readFolder ?? empty });
    const answer = run.outcome.kind === "finished" ? (run.answer ?? parseAnswer(run.text)) : undefined;
    return { ...run, answer, session: undefined };
  });
}

/** The whole question as one text, for a program with no separate place for instructions or a schema. */
export function wholeQuestion({ instructions, schema, material }: AskCall): string {
  const format = `Answer with one JSON object that fits this JSON Schema, and nothing else:\n${JSON.stringify(schema)}`;
  return `${instructions}\n\n${format}\n\n${material}`;
}

/**
 * The answer is the whole message or its end: a fenced block, or an object that starts a line. An object in the middle
 * of prose may be a quotation from the material, and is no verdict.
 */
function parseAnswer(message: string): unknown {
  const text = message.trim().replace(/\n```$/, "");
  const lastStart = text.lastIndexOf("\n{");
  for (const start of [0, text.indexOf("\n{"), lastStart]) {
    try {
      if (start >= 0) return JSON.parse(text.slice(start));
    } catch {}
  }
  return undefined;
}

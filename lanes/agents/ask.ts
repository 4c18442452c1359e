import { withEmptyFolder } from "../../common/empty-folder.ts";
import type { AdapterResult, AskCall } from "./agent.ts";
import { type LaunchSpec, mergeAccess, runAgent } from "./run.ts";

/** Runs the agent in an empty folder, or in the folder that it may read, and parses its answer. */
export function askAgent(call: AskCall, launch: Omit<LaunchSpec, "cwd">): Promise<AdapterResult> {
  return withEmptyFolder(async (empty) => {
    const access = mergeAccess(launch.access, { readable: call.readFolder ? [call.readFolder] : [] });
    const run = await runAgent(call, { ...launch, access, cwd: call.readFolder ?? empty });
    const answer = run.outcome.kind === "finished" ? (run.answer ?? parseAnswer(run.text)) : undefined;
    return { ...run, answer, session: undefined };
  });
}

/** The whole request as one text, for a program with no separate option for instructions or a schema. */
export function buildAskPrompt({ instructions, schema, material }: AskCall): string {
  const format = `Answer with one JSON object that fits this JSON Schema, and nothing else:\n${JSON.stringify(schema)}`;
  return `${instructions}\n\n${format}\n\n${material}`;
}

/**
 * The answer is the whole message or its end: a fenced block, or an object that starts a line. An object in the middle
 * of prose is ignored, because it may be a quotation from the material.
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

import { withEmptyFolder } from "../../common/empty-folder.ts";
import type { AdapterResult, AskCall } from "./agent.ts";
import { readAnswer } from "./answer.ts";
import { type LaunchSpec, mergeAccess, runAgent } from "./run.ts";

/** Runs the agent in an empty folder, or in the folder that it may read, and parses its answer. */
export function askAgent(call: AskCall, launch: Omit<LaunchSpec, "cwd">): Promise<AdapterResult> {
  return withEmptyFolder(async (empty) => {
    const access = mergeAccess(launch.access, { readable: call.readFolder ? [call.readFolder] : [] });
    const run = await runAgent(call, { ...launch, access, cwd: call.readFolder ?? empty });
    if (run.outcome.kind !== "finished") return { ...run, answer: undefined, session: undefined };
    return {
      ...run,
      ...(run.answer == null && { answer: undefined, ...readAnswer(run.text, call) }),
      session: undefined,
    };
  });
}

/** The whole request as one text, for a program with no separate option for instructions or a schema. */
export function buildAskPrompt({ instructions, schema, material }: AskCall): string {
  const format = `Answer with one JSON object that fits this JSON Schema, and nothing else:\n${JSON.stringify(schema)}`;
  return `${instructions}\n\n${format}\n\n${material}`;
}

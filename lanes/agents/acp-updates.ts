import type { SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import type { RunRecorder } from "./recorder.ts";

/** Returns a function that records what the model says and does. Any other update shows neither progress nor success. */
export function createUpdateRecorder(recorder: RunRecorder): (update: SessionUpdate) => void {
  /** Tool calls whose arguments are still arriving. Their titles say nothing yet, so they are logged later. */
  const announced = new Map<string, { kind?: string | null; title?: string | null }>();
  return (update) => {
    if (update.sessionUpdate === "agent_thought_chunk") recorder.recordActivity();
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text")
      recorder.recordMessagePart(update.content.text);
    if (update.sessionUpdate !== "tool_call" && update.sessionUpdate !== "tool_call_update") return;

    const { toolCallId, kind, title, status, content } = update;
    if (update.sessionUpdate === "tool_call" && status === "pending") {
      announced.set(toolCallId, update);
      recorder.runningTools.add(toolCallId);
      return recorder.recordActivity();
    }
    const first = update.sessionUpdate === "tool_call" ? update : announced.get(toolCallId);
    announced.delete(toolCallId);
    if (first) recorder.recordToolCall(toolCallId, kind ?? first.kind ?? "tool", title ?? first.title);
    if (status !== "completed" && status !== "failed") return;
    const texts = content?.map((part) =>
      part.type === "content" && part.content.type === "text" ? part.content.text : "",
    );
    recorder.recordToolResult(toolCallId, texts?.join("\n"));
  };
}

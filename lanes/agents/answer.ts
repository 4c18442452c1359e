// Finds the JSON object in an agent's last message.
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../common/errors.ts";
import type { AgentResult, AskCall } from "./agent.ts";

export type Answer = Pick<AgentResult, "answer" | "answerError">;

/** Each one that is never closed costs a pass over the rest of the message. */
const BROKEN_OBJECTS_MAX = 100;
const STRING_OR_BRACE = /"(?:[^"\\\n]|\\.)*"|[{}]/g;
const AFTER_ANSWER = /^\s*(```\s*)?(STATUS: *done\s*)?$/;

interface Found {
  value: object;
  /** It starts a line, and ends the message. */
  isLast: boolean;
}

/**
 * The answer is the one object that has a field of the schema. Unless the call allows prose around it, it must also
 * end the message, because an object in the middle of prose may be a quotation from the material.
 */
export function readAnswer(message: string, { schema, allowsProse }: Pick<AskCall, "schema" | "allowsProse">): Answer {
  const { objects, errors } = findObjects(message);
  if (errors.length > BROKEN_OBJECTS_MAX) return { answerError: `answered with broken JSON: ${errors[0]}` };
  const fields = Object.keys(schema.properties ?? {});
  const fitting = objects.filter(({ value }) => fields.some((field) => field in value));
  if (fitting.some(({ value }) => !isDeepStrictEqual(value, fitting[0]?.value)))
    return { answerError: "answered with several different JSON objects" };
  // Beside broken JSON, an object in prose may be only an example. The caller says what an object with no field lacks.
  const last = (errors.length > 0 ? fitting : objects).find(({ isLast }) => isLast);
  const found = allowsProse && errors.length === 0 ? (fitting[0] ?? last) : last;
  if (found) return { answer: found.value };
  if (errors.length > 0) return { answerError: `answered with broken JSON: ${errors[0]}` };
  return { answerError: `answered with no JSON object${fitting.length > 0 ? " at the end of its message" : ""}` };
}

/** The outermost objects, and the errors of what only starts like one. */
function findObjects(message: string): { objects: Found[]; errors: string[] } {
  const objects: Found[] = [];
  const errors: string[] = [];
  const opening = /\{\s*["}]/g;
  for (let match = opening.exec(message); match && errors.length <= BROKEN_OBJECTS_MAX; match = opening.exec(message)) {
    const end = findEnd(message, match.index);
    try {
      const value = JSON.parse(message.slice(match.index, end));
      const isLast = AFTER_ANSWER.test(message.slice(end)) && /(^|\n)[ \t]*$/.test(message.slice(0, match.index));
      objects.push({ value, isLast });
      opening.lastIndex = end;
    } catch (error) {
      errors.push(messageOf(error));
    }
  }
  return { objects, errors };
}

function findEnd(message: string, start: number): number {
  let depth = 0;
  for (const { 0: token, index } of message.slice(start).matchAll(STRING_OR_BRACE)) {
    if (token === "{") depth += 1;
    else if (token === "}" && --depth === 0) return start + index + 1;
  }
  return message.length;
}

import { base36Hash, MAY_NEED_NORMALIZING } from "./ids.ts";
import type { Task } from "./task.ts";

type Content = Pick<Task, "title" | "details" | "scope" | "checks" | "artifacts" | "run" | "verify">;

/** Ticking a step under the task, or rewrapping its text, does not change the hash. */
export function hashContent({ title, details, scope, checks, artifacts, run, verify }: Content): string {
  const text = `${normalizeText(title)}\0${details && normalizeText(details.replace(/\[[xX]\]/g, "[ ]"))}`;
  return base36Hash(JSON.stringify([text, scope, checks, artifacts, run, verify]));
}

const normalizeText = (text: string): string =>
  MAY_NEED_NORMALIZING.test(text) ? text.normalize().replace(/\s+/g, " ") : text;

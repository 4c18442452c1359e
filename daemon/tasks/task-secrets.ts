import type { ParsedTasks } from "../../backlog/task.ts";
import { secretsInProse } from "../../common/secret-values.ts";
import { addSecrets } from "../../common/secrets.ts";

/** Only text like this can hold a token that the scanner knows, and loading the scanner takes time. */
const MAY_HOLD_TOKEN = /(?=[\w-]*[A-Z\d])[\w-]{20}|:\/\/\S+@|-----BEGIN|hooks\.slack/;
const MAY_NAME_SECRET = /pass|secret|token|key|bearer|:\/\//i;
/** How much of a secret may not appear in a task's id. */
const ID_CHARACTERS = 8;

/**
 * Registers the secrets that the owner put in open tasks. The builder is still told them. An id that is derived from
 * a title would carry the start of one into commits and logs, so such a line gets a problem.
 */
export async function registerTaskSecrets({ tasks, problems }: ParsedTasks): Promise<void> {
  for (const task of tasks) {
    if (task.done) continue;
    const text = [task.title, task.details, task.run, ...task.checks].join("\n");
    const secrets = MAY_NAME_SECRET.test(text) ? secretsInProse(text) : [];
    if (MAY_HOLD_TOKEN.test(text))
      secrets.push(...(await (await import("../../gates/contract/additions/secrets.ts")).findSecretValues(text)));
    addSecrets(secrets);
    const letters = (words: string) => words.toLowerCase().replace(/[^a-z\d]/g, "");
    const isInId = secrets.some(
      (secret) => task.title.includes(secret) && letters(task.id).includes(letters(secret).slice(0, ID_CHARACTERS)),
    );
    if (!isInId || task.problem) continue;
    task.problem =
      "Its title holds a secret, which would show in its id. Move the secret to an indented line below it.";
    problems.push({ line: task.line, message: task.problem });
  }
}

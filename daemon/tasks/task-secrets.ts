import type { ParsedTasks } from "../../backlog/task.ts";
import { secretsInProse } from "../../common/secret-values.ts";
import { addSecrets, MASK } from "../../common/secrets.ts";

/** Only text like this can hold a token that the scanner knows, and loading the scanner takes time. */
const MAY_HOLD_TOKEN = /(?=[\w-]*[A-Z\d])[\w-]{20}|:\/\/\S+@|-----BEGIN|hooks\.slack/;
const MAY_NAME_SECRET = /pass|secret|token|key|bearer|:\/\//i;
const PRIVATE_KEY_BLOCK = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY.*?(-----END [A-Z ]*-----|$)/gs;
/** How much of a secret may not appear in a task's id. */
const ID_CHARACTERS = 8;

async function findTokens(text: string): Promise<string[]> {
  if (!MAY_HOLD_TOKEN.test(text)) return [];
  return (await import("../../gates/contract/additions/secrets.ts")).findSecretValues(text);
}

const findSecrets = async (text: string): Promise<string[]> => [
  ...(MAY_NAME_SECRET.test(text) ? secretsInProse(text) : []),
  ...(await findTokens(text)),
];

/** A builder's words go into the commit, so what looks like a token is taken out of them. */
export async function maskTokens(text: string): Promise<string> {
  const withoutKeys = text.replace(PRIVATE_KEY_BLOCK, MASK);
  return (await findTokens(withoutKeys)).reduce((masked, token) => masked.replaceAll(token, MASK), withoutKeys);
}

/**
 * Registers the secrets that the owner put in open tasks. The builder is still told them. An id that is derived from
 * a title would carry the start of one into commits and logs, so such a line gets a problem.
 */
export async function registerTaskSecrets({ tasks, problems }: ParsedTasks): Promise<void> {
  const sectionTexts = new Set(tasks.flatMap(({ sectionText }) => sectionText ?? []));
  for (const text of sectionTexts) addSecrets(await findSecrets(text));
  for (const task of tasks) {
    if (task.done) continue;
    const text = [task.title, task.details, task.run, ...task.checks].join("\n");
    const secrets = await findSecrets(text);
    addSecrets(secrets);
    const letters = (words: string) => words.toLowerCase().replace(/[^a-z\d]/g, "");
    const isInId = secrets.some(
      (secret) => task.title.includes(secret) && letters(task.id).includes(letters(secret).slice(0, ID_CHARACTERS)),
    );
    if (!isInId || task.problem) continue;
    task.problem =
      "Its title holds a secret, which would show in its id. Move the secret to an indented line below it.";
    problems.push({ fileInFolder: task.fileInFolder, line: task.line, message: task.problem });
  }
}

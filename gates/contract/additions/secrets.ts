import { posix } from "node:path";
import { locateSecrets } from "../../../common/secrets.ts";
import type { FileChange } from "../../../lanes/git/objects.ts";
import type { Tree } from "../../../lanes/git/tree.ts";
import type { Violation } from "../contract.ts";
import { createLineFinder, type Match, type SourceFile } from "../diff-scanner.ts";

type Rule = typeof import("@secretlint/secretlint-rule-preset-recommend")["rules"][number];
type RuleContext = Parameters<Rule["create"]>[0];
type RuleSource = Parameters<NonNullable<ReturnType<Rule["create"]>["file"]>>[0];

// secretlint's preset misses short keys (Ed25519), PGP keys and encrypted ones.
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[\s"'+,]|\\[nr]|[\w-]{1,20}: [^\n\\]{1,80}[\n\\]n?){0,40}([A-Za-z0-9+/]{60,})/g;
const ENV_FILE = /^(\.env(\..+)?|.+\.env)$/;
const ENV_TEMPLATE = /\b(example|sample|template|dist|defaults?|schema|tpl|[cm]?[jt]s|md)\b/;
const ENV_VALUE = /^\s*(?:export\s+)?([\w.]+)\s*=\s*(?!["']{2}|["']?\$)[^\s#]/;

interface Token {
  description: string;
  offset: number;
  value: string;
  /** The same for the same secret, wherever it stands. */
  key: string;
}

export async function findSecrets({ path, text }: SourceFile): Promise<Match[]> {
  const lineAt = createLineFinder(text);
  const tokens = await findTokens(path, text);
  return tokens.map(({ description, offset, key }) => ({ path, line: lineAt(offset), description, keys: [key] }));
}

export const findSecretValues = async (text: string): Promise<string[]> =>
  (await findTokens("", text)).map(({ value }) => value.trim()).filter((value) => value.length >= 8);

/** The values from `copy`, `sandbox.env` and the tasks' own text. */
export function findOwnerSecrets({ path, text }: SourceFile): Match[] {
  const lineAt = createLineFinder(text);
  const description = "a secret value from a copied file, a variable or a task's text";
  return locateSecrets(text).map(({ value, offset }) => ({ path, line: lineAt(offset), description, keys: [value] }));
}

/** What has the shape of a private key, or of a known service's token. */
async function findTokens(path: string, text: string): Promise<Token[]> {
  const found = new Map<number, Token>();
  const report = (description: string, offset: number, key: string, value = key) => {
    if (!found.has(offset)) found.set(offset, { description, offset, key, value });
  };
  for (const key of text.matchAll(PRIVATE_KEY)) report("a private key", key.index, key[1] ?? "");

  // The rules are run without @secretlint/core, whose profiler keeps marks for every file and grows slower with each.
  const { rules } = await import("@secretlint/secretlint-rule-preset-recommend");
  // With no extension, the one rule that would open a file on disk stays off. The rules read no other field.
  const file = { content: text, filePath: path, ext: "" } as RuleSource;
  // The only rule that is not a scanner is the one that obeys `secretlint-disable` comments, which must have no effect.
  for (const rule of rules.filter(({ meta }) => meta.type === "scanner")) {
    const context: RuleContext = {
      sharedOptions: {},
      ignore: () => {},
      // A rule's own message repeats the secret, so it is never built.
      createTranslator: () => (id, data) => ({ message: "", messageId: String(id), data }),
      report: ({ message, range: [start, end] }) =>
        report(`a secret (${message.messageId})`, start, JSON.stringify(message.data), text.slice(start, end)),
    };
    await rule.create(context, {}).file?.(file);
  }
  return [...found.values()];
}

/** Refuses a file of environment variables that had no values and has some now, unless it is a template. */
export async function checkEnvFiles(changes: FileChange[], before: Tree, after: Tree): Promise<Violation[]> {
  const firstValue = async (tree: Tree, path: string) =>
    ((await tree.text(path)) ?? "").split("\n").findIndex((line) => ENV_VALUE.test(line)) + 1;
  const violations: Violation[] = [];
  for (const { path } of changes) {
    const name = posix.basename(path);
    if (!ENV_FILE.test(name) || ENV_TEMPLATE.test(name) || (await firstValue(before, path))) continue;
    const line = await firstValue(after, path);
    const message = "is a new environment file with values. Remove it, or list the names in .env.example.";
    if (line) violations.push({ rule: "secret", path, line, message });
  }
  return violations;
}

// Tells the secret values in settings from the ordinary ones, such as `true`, `localhost` or a port.
import { unescape as decodePercents } from "node:querystring";

const SECRET_NAME =
  /pass(?!port|ive)|pwd|secret|token|credential|salt|private|key(?![a-z])|auth(?!or)|(^|_)(dsn|pin)$/i;
/** The value says where a secret is or what it is called, and is not the secret itself. */
const ABOUT_A_SECRET = /(url|uri|host|path|file|dir|name|type|mode|method|provider|header|user|ttl|algorithm|domain)$/i;
const ORDINARY =
  /^(true|false|null|none|localhost|enabled|disabled|default|required|optional|[\d.:]{1,9}|[\d.]{7,15}[smhd]?|\$.*|[~.]*\/.*|<.*>|\[.*\]|\*+)$/i;
const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/@]+)@/g;
/** A setting inside a connection string or a URL's query. */
const INNER_SETTING = /(?:^|[\s?&;])(\w+)=(?:'([^']+)'|([^\s&;]+))/g;
const ASSIGNMENT = /(?<![\w.-])([\w.-]+)["']?[ \t]*[:=][ \t]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s"',]+))/g;
const KEY_BLOCK = /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(.*?)-----END/gs;
const SHORTEST = 6;

/** A long run of letters and digits that changes between them far more often than words and versions do. */
function looksRandom(word: string): boolean {
  const changes = word.match(/[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])/g)?.length ?? 0;
  return word.length >= 12 && /\d/.test(word) && changes >= Math.max(4, word.length / 6);
}

export const secretsOfVariables = (names: string[]): string[] =>
  names.flatMap((name) => secretsOfSetting(name, process.env[name] ?? ""));

/** The secret parts of one variable or setting. */
function secretsOfSetting(name: string, value: string): string[] {
  if (value.includes("-----BEGIN")) return secretsInKeyBlocks(value);
  const inner = [...value.matchAll(INNER_SETTING)].flatMap(([, key = "", quoted, bare]) =>
    secretsOfValue(key, quoted ?? bare ?? ""),
  );
  // A program that parses a URL prints its parts decoded.
  return [...secretsOfValue(name, value), ...inner].flatMap((secret) => [secret, decodePercents(secret)]);
}

function secretsOfValue(name: string, value: string): string[] {
  const randomParts = value.split(/[^\w+=-]+/).filter(looksRandom);
  // A URL is secret only in its password, or in a token such as a webhook's.
  if (value.includes("://")) {
    const passwords = [...value.matchAll(URL_PASSWORD)].map(([, password = ""]) => password);
    const afterHost = value.replace(/^.*?:\/\/([^/@]*@)?[^/]*/, "$1");
    return [...passwords.filter(isMaskable), ...randomParts.filter((part) => afterHost.includes(part))];
  }
  const isNamedSecret = SECRET_NAME.test(name) && !ABOUT_A_SECRET.test(name);
  return isMaskable(value) && (isNamedSecret || randomParts.length > 0) ? [value] : [];
}

/** The secrets in a settings file: dotenv, JSON, YAML, TOML or ini, a private key, or a lone token. */
export function secretsInFile(name: string, text: string): string[] {
  const settings = [...text.matchAll(ASSIGNMENT)].flatMap(([, key = "", double, single, bare]) =>
    secretsOfSetting(
      key,
      double ?? single ?? (bare?.startsWith("//") ? `${key}:${bare}` : bare?.replace(/;$/, "")) ?? "",
    ),
  );
  const whole = /^[^\s=:]+=*$/.test(text.trim()) ? secretsOfSetting(name, text.trim()) : [];
  return [...settings, ...whole, ...secretsInKeyBlocks(text)];
}

/** The secrets that a sentence gives away, as in "the password is hunter22". An identifier or a commit id is not one. */
export function secretsInProse(text: string): string[] {
  const named = text.matchAll(
    /(?<![\w-])([\w-]*(?:password|passphrase|secret|token|key|bearer)|\w+_pass)[`"']?(?:\s*[:=]\s*|\s+is\s+|\s+)[`"']?([\w+/=!@#%^&*~-]{8,})/gi,
  );
  const values = [...named].map(([, , value = ""]) => value);
  const passwords = [...text.matchAll(URL_PASSWORD)].map(([, password = ""]) => password);
  // Letters around digits, or digits at the end of a word, are rare in the names that a task mentions after those words.
  return [
    ...values.filter(
      (value) =>
        looksRandom(value) ||
        (/^[^/]*[a-z]\d{2,}\W*$/i.test(value) && !/(sha|base|utf|aes|rsa|ed|int|[hre]s)\d+$/i.test(value)),
    ),
    ...passwords.filter(isMaskable),
  ];
}

/** A short value, or a plain lower-case word such as `postgres`, would be masked all over ordinary text. */
const isMaskable = (value: string): boolean =>
  value.length >= SHORTEST && !ORDINARY.test(value) && !/^[a-z]{1,11}$/.test(value);

const secretsInKeyBlocks = (text: string): string[] =>
  [...text.matchAll(KEY_BLOCK)].flatMap(([, body = ""]) => body.split(/\\n|\s/).filter((line) => line.length >= 16));

import type { Entry } from "./lockfile.ts";
import { refuse } from "./syntax.ts";

/** One value in a lockfile, under the keys that lead to it. Places in a list are not kept. */
interface Value {
  keys: string[];
  text: string;
}

/** Something that a lockfile says of a package. */
export interface Fact {
  exact: string;
  /** With the package's name, version and hashes as placeholders, so that alike packages can be listed together. */
  general: string;
  /** A `detail` has no say in what is downloaded or run, and is left out of a summary. */
  kind: "hash" | "script" | "detail" | "other";
}

export const NO_HASH: Fact = { exact: "no hash", general: "no hash", kind: "other" };

const words = (text: string): Set<string> => new Set(text.split(/\s+/));

// These are lists of what may be left out, so a field that nobody has thought of is shown.
const DESCRIPTIONS = words(`description license licenses authors homepage keywords funding support suggest time
  notification-url engines os cpu libc conditions dev optional devOptional peer hasBin languageName linkType
  python-versions groups category markers resolution-markers`);
const DEPENDENCIES = words(`dependencies optionalDependencies peerDependencies peerDependenciesMeta optionalPeers
  transitivePeerDependencies requires require require-dev conflict optional-dependencies extras ranges peers`);
const FILE_DETAILS = words("size upload-time upload_time");
const HASH_KEYS = words("integrity checksum hash shasum reference");
const SCRIPT_KEYS = words("hasInstallScript requiresBuild scripts");

const HASH = /^((sha\d+-|h1:)[A-Za-z\d+/]{27,86}={0,2} ?){1,3}$|^(sha\d+[:=]|md5:|[\da-z]{1,4}\/)?[\da-f]{32,128}$/;
const DETAIL_CHARACTERS = 300;
/** Keys and names are repeated for each value, so long ones could make a summary far larger than its file. */
const NAME_CHARACTERS = 2000;
const CODE = /[$`{}\\\p{Cc}]|\w\(/u;
/** pnpm's `1.0.0(react@18.0.0)` and `1.0.0_react@18.0.0` name the peers that a package is installed with. */
const PEERS = /\((@[\w.-]+\/)?[\w.-]+@[\w.+-]+|_[\w.+@-]+$/g;

export function valuesOf(value: unknown, keys: string[] = []): Value[] {
  if (keys.join(".").length > NAME_CHARACTERS) refuse("a key that is too long");
  if (typeof value !== "object" || value === null || value instanceof Date) return [{ keys, text: String(value) }];
  const inner = Array.isArray(value)
    ? value.flatMap((item) => valuesOf(item, keys))
    : Object.entries(value).flatMap(([key, item]) => valuesOf(item, [...keys, key]));
  return inner.length > 0 || keys.length === 0 ? inner : [{ keys, text: "" }];
}

export const formatValue = ({ keys, text }: Value): string => `${keys.join(".")}: ${text}`;

export function factsOf(entry: Entry): Fact[] {
  if (entry.name.length + entry.version.length > NAME_CHARACTERS) refuse("a name that is too long");
  const values = entry.tables.flatMap((table) => valuesOf(table));
  const hashes = values.filter(isHash);
  const commit = hashes.find(({ keys }) => keys.at(-1) === "reference")?.text;
  const facts = values.map((value): Fact => {
    const exact = formatValue(value);
    if (isHash(value)) return { exact, general: formatValue({ ...value, text: "<hash>" }), kind: "hash" };
    if (isDetail(value)) return { exact, general: exact, kind: "detail" };
    const general = formatValue({ ...value, text: generalise(value.text, entry, commit) });
    return { exact, general, kind: SCRIPT_KEYS.has(value.keys[0] ?? "") ? "script" : "other" };
  });
  // Said of each entry, so that one copy of a package cannot lose its hash unseen.
  return hashes.length > 0 ? facts : [...facts, NO_HASH];
}

const isHash = ({ keys, text }: Value): boolean => HASH_KEYS.has(keys.at(-1) ?? "") && HASH.test(text);

function isDetail({ keys, text }: Value): boolean {
  const [field = ""] = keys;
  const isPlain = (part: string): boolean => part.length <= DETAIL_CHARACTERS && !CODE.test(part);
  if (!keys.every(isPlain)) return false;
  if (FILE_DETAILS.has(keys.at(-1) ?? "")) return /^[\d:.TZ-]{1,30}$/.test(text);
  if (field === "dependenciesMeta") return keys.at(-1) === "optional" && text === "true";
  if (!DEPENDENCIES.has(field)) return DESCRIPTIONS.has(field) && isPlain(text);
  // Anything but a range of versions may be an address, a path or another package's name.
  const range = /^(\d+\.\d+\.\d|[(_])/.test(text) ? text.replace(PEERS, "") : text.replace(/^npm:/, "");
  return isPlain(range) && !/[:/@]/.test(range);
}

/** A host is never replaced, whatever the package is called. */
function generalise(text: string, { name, version }: Entry, commit: string | undefined): string {
  // The text could otherwise pass for a placeholder.
  if (text.includes("<")) return JSON.stringify(text);
  if (text === `${name}@npm:${version}`) return "<name>@npm:<version>";
  const [, host = "", path = ""] = /^(https?:\/\/[^/]+)?(.*)$/s.exec(text) ?? [];
  if (!host && !/^[\w.+!-]+\.(whl|tar\.gz|zip)$/.test(text)) return text;
  const anySpelling = (word: string): string =>
    word.replace(/[^a-z\d]/gi, (sign) => ("-_.".includes(sign) ? "[-_.]" : `\\${sign}`));
  const unscoped = name.slice(name.lastIndexOf("/") + 1);
  const file = new RegExp(
    `(?<=^|/)${anySpelling(unscoped)}-${version.replace(/\W/g, "\\$&")}(?=\\.t|\\.zip$|-[\\w.-]+\\.whl$)`,
    "i",
  );
  const general = (commit ? path.replace(commit, "<hash>") : path)
    .replace(file, "<name>-<version>")
    .replace(`/${name}/-/`, "/<name>/-/")
    .replace(/(?<=<version>)-[\w.-]{1,150}\.whl$/, "-<platform>.whl")
    .replace(/(?<=\.tgz#)[\da-f]{40}$|(?<=^\/packages\/)[\da-f]{2}\/[\da-f]{2}\/[\da-f]{60}(?=\/)/, "<hash>");
  return host + general;
}

// The secret values that this process has come across. Whatever leaves it for a log, the ledger, a commit or a
// reviewer is masked with them. One registry serves all, so that no path to those places can miss a value.

export const MASK = "[secret]";
const known = new Set<string>();
let pattern: RegExp | undefined;

export function addSecrets(values: Iterable<string>): void {
  const before = known.size;
  for (const value of values) {
    for (const spelling of [value, encodeURIComponent(value), JSON.stringify(value).slice(1, -1)]) known.add(spelling);
  }
  if (known.size === before) return;
  // Longest first, so that a secret which contains another is masked whole.
  const escaped = [...known].sort((a, b) => b.length - a.length).map((value) => value.replace(/[^\w]/g, "\\$&"));
  pattern = new RegExp(escaped.join("|"), "g");
}

export const maskSecrets = (text: string): string => (pattern ? text.replace(pattern, MASK) : text);

export function locateSecrets(text: string): { value: string; offset: number }[] {
  return pattern ? [...text.matchAll(pattern)].map((match) => ({ value: match[0], offset: match.index })) : [];
}

/** Masks a stream of bytes, in which a secret may be split between two chunks. */
export class StreamMasker {
  #held: Buffer = Buffer.alloc(0);

  /** Returns what can be written now. It holds back an end that could be the start of a secret. */
  push(chunk: Buffer): Buffer {
    if (!pattern) return chunk;
    let bytes: Buffer = Buffer.concat([this.#held, chunk]);
    const secrets = [...known].map((value) => Buffer.from(value)).sort((a, b) => b.length - a.length);
    for (const secret of secrets) {
      // As latin1, bytes that are not text survive unchanged.
      if (bytes.includes(secret))
        bytes = Buffer.from(bytes.toString("latin1").replaceAll(secret.toString("latin1"), MASK), "latin1");
    }
    const end = bytes.length - Math.max(...secrets.map((secret) => partialLength(bytes, secret)));
    this.#held = bytes.subarray(end);
    return bytes.subarray(0, end);
  }

  flush(): Buffer {
    const held = this.#held;
    this.#held = Buffer.alloc(0);
    return held;
  }
}

/** The length of the longest end of `bytes` that `secret` starts with. */
function partialLength(bytes: Buffer, secret: Buffer): number {
  const first = secret[0] ?? 0;
  for (
    let at = bytes.indexOf(first, Math.max(0, bytes.length - secret.length));
    at >= 0;
    at = bytes.indexOf(first, at + 1)
  ) {
    if (secret.compare(bytes, at, bytes.length, 0, bytes.length - at) === 0) return bytes.length - at;
  }
  return 0;
}

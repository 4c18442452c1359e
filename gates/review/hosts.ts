const ADDRESS = /\b[a-z][a-z\d+]{1,20}:\/\/[^\s/"'`<>()\\]{1,200}|\bgit@[\w.-]{1,200}/gi;

/** The hosts, with their schemes, that one text has addresses of and the text before it had none of. */
export function findNewHosts(old: string, now: string): string[] {
  const known = new Set(old.match(ADDRESS));
  return [...new Set(now.match(ADDRESS))].filter((host) => !known.has(host));
}

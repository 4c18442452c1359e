const SECRET_KEY = /auth(?!or)|token|password|passphrase|secret|extraheader|api[-_.]?key|signing\.?key|^\W*key\W*$/i;
// In a TOML inline table or a git credential helper, the secret is not the line's own value.
const INLINE_SECRET = /((?:[{,]|echo) *(?:token|password) *= *)(["']?)(?!["']?\$)[^\s"';]+\2/gi;
const VARIABLE_ONLY = /^\s*["']?\$\{?\w+\}?["']?\s*$/;

export const withoutUserinfo = (text: string): string => text.replace(/(https?:\/\/)(?![^\s/]*\$\{)[^\s/"']+@/gi, "$1");

/** A settings file (ini, TOML, YAML, properties or XML) without its credentials. A reference to a variable stays. */
export function redact(text: string): string {
  return withoutUserinfo(text)
    .replace(/<(password|passphrase)>(?!\$\{)[^<]*</gi, "<$1><")
    .replace(/(key="[^"]*(?:password|apikey)"\s+value=")[^"%]*"/gi, '$1"')
    .replace(INLINE_SECRET, "$1$2$2")
    .split("\n")
    .filter((line) => !hasSecret(line))
    .join("\n");
}

function hasSecret(line: string): boolean {
  const [, key, value = ""] = /^([^=]*?)(?:=|: |" )(.*)$/.exec(line.trim()) ?? [];
  // A section's heading, an XML element or the name of a scoped registry may hold any word.
  if (key === undefined || /^(\[|<|"?@)/.test(key)) return false;
  // In `//host/path/:_authToken`, only the last part names the setting.
  return SECRET_KEY.test(key.slice(key.lastIndexOf(":") + 1)) && !VARIABLE_ONLY.test(value);
}

/** Also turns signing off: the sandbox hides signing keys, so a signed commit would fail. */
export function redactGitConfig(text: string): string {
  return /gpgsign|\[include/i.test(text)
    ? `${redact(text)}\n[commit]\n\tgpgsign = false\n[tag]\n\tgpgsign = false\n`
    : redact(text);
}

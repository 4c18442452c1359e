const TEST_ATTRIBUTE = /^#\[cfg\((all\()?test\b/;
const MODULE_START = /^(#\[.*\] *)?(pub(\(\w+\))? )?mod \w+ \{\s*$/;
const ATTRIBUTE_OR_COMMENT = /^(#\[|\/\/)/;

export const mayHoldInlineTests = (path: string): boolean => path.endsWith(".rs");

/**
 * Rust keeps unit tests in the file that they test, in a `#[cfg(test)]` module. As rustfmt lays that out, it ends at
 * the next `}` in the first column that is not in a raw string.
 */
export function splitInlineTests(text: string): { source: string; tests: string } {
  const parts = { source: [] as string[], tests: [] as string[] };
  let attributes: string[] = [];
  let isInModule = false;
  let isInRawString = false;
  for (const line of text.split("\n")) {
    if (isInModule) {
      parts.tests.push(line);
      isInModule = isInRawString || line.trimEnd() !== "}";
      for (const [mark] of line.matchAll(/\br#+"|"#/g)) isInRawString = mark !== '"#';
    } else if (attributes.length > 0 || TEST_ATTRIBUTE.test(line)) {
      attributes.push(line);
      isInModule = MODULE_START.test(line);
      if (!isInModule && ATTRIBUTE_OR_COMMENT.test(line)) continue;
      parts[isInModule ? "tests" : "source"].push(...attributes);
      attributes = [];
    } else parts.source.push(line);
  }
  return { source: [...parts.source, ...attributes].join("\n").trimEnd(), tests: parts.tests.join("\n") };
}

/** Items may stand in any order, so the tests can always go last. */
export const joinInlineTests = (source: string, tests: string): string => `${source}\n${tests && `\n${tests}\n`}`;

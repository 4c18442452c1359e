import type { Match, SourceFile } from "../diff-scanner.ts";
import { type Language, languageOf, withoutStrings } from "./languages.ts";

export const SUPPRESSION = "adds a lint, type or coverage suppression";

const ANY_LANGUAGE =
  /NOSONAR|nosemgrep|\bnosec\b|LCOV_EXCL_|GCOVR_EXCL_|(secretlint|cspell|spell-checker)[-:] ?disable|gitleaks:allow|noinspection /;

const SUPPRESSIONS: Record<Language, RegExp> = {
  js: /(?:\/[/*]|<!--|^\*)[\s*/]{0,20}((es|ox|style)lint-disable|eslint [\w@/-]+: ?(""|off|0)|@ts-(ignore|expect-error|nocheck)|(biome|deno-lint|deno-coverage|deno-fmt|prettier|svelte)-ignore|tslint:disable|jshint ignore|\$Flow(FixMe|ExpectedError|Ignore)|(istanbul|[cv]8) ignore|node:coverage (ignore|disable))/,
  python:
    /#\s*(noqa|(type|pyright|ty|pyrefly|mypy): ?(ignore|basic|disable|allow|\w+=false)|(ruff|flake8): ?noqa|py(lint|type): ?(disable|skip-file)|pragma:? ?no ?(cover|branch)|pyre-(ignore|fixme)|fmt: ?(off|skip)|isort: ?skip)|@(typing\.)?no_type_check/i,
  rust: /#!?\[(cfg_attr\(.{0,200})?(allow\(|expect\(|coverage\(off|rustfmt::skip|cfg\(not\(tarpaulin)/,
  go: /\/\/\s*(nolint|lint:(file-)?ignore|revive:disable|coverage-ignore)/,
  jvm: /@(file:)?Suppress(Warnings|Lint|FBWarnings)?\b|@nowarn|NOPMD|CHECKSTYLE[:.]\s?OFF|ktlint-disable|spotless:off/,
  ruby: /#\s*((rubocop|standard) ?: ?(disable|todo)|:nocov:|typed: (ignore|false)|steep:ignore)/,
  c: /NOLINT|#\s*pragma\s+((GCC|clang) diagnostic ignored|warning ?\( ?(disable|suppress))|cppcheck-suppress|clang-format off|no_sanitize/,
  csharp:
    /#pragma warning disable|#nullable disable|SuppressMessage(Attribute)?\(|ExcludeFromCodeCoverage|ReSharper disable|<NoWarn>/,
  shell: /#\s*shellcheck disable/,
  php: /@(phpstan-ignore|psalm-suppress|phan-suppress|codeCoverageIgnore|codingStandardsIgnore|SuppressWarnings)|phpcs:(ignore|disable)/,
  swift: /swiftlint:disable|swift-format-ignore|swiftformat:disable/,
  style: /stylelint-disable|(biome|prettier)-ignore/,
};

/** Comments and attributes that silence a linter, a type checker or a coverage tool. */
export function findSuppressions({ path, text, lines }: SourceFile): Match[] {
  const language = languageOf(path, text);
  if (!language) return [];
  const matches: Match[] = [];
  const matchLine = (pattern: RegExp, raw: string, at: number) => {
    const line = raw.trim();
    if (!pattern.test(line) && !/["']/.test(line)) return;
    const match = pattern.exec(withoutStrings(line));
    if (!match) return;
    // A directive is not new if the line above or below it is unchanged, so the code under it may be edited.
    const directive = line.slice(Math.max(0, line.indexOf(match[0])));
    const above = lines[at - 1]?.trim() ?? path;
    const below = lines[at + 1]?.trim() ?? path;
    const keys = [`${line}\n${below}`, `${path}\n${above}\n${directive}`, `${path}\n${directive}\n${below}`];
    // A directive that ends a line of code is identified by that line alone.
    if (match.index > 0) keys.push(line);
    matches.push({ path, line: at + 1, description: SUPPRESSION, keys });
  };
  lines.forEach((line, at) => {
    for (const pattern of [SUPPRESSIONS[language], ANY_LANGUAGE]) matchLine(pattern, line, at);
  });
  return matches;
}

import { quoted } from "./excerpt.ts";
import { consumeTag, setOnce, type Tags } from "./tags.ts";

const wordSet = (words: string): Set<string> => new Set(words.split(/\s+/));

const PROGRAMS = wordSet(`npm npx pnpm yarn bun bunx deno node tsx tsc vitest jest eslint biome prettier python python3
  pip uv uvx poetry pytest ruff mypy cargo go make cmake just mvn gradle dotnet swift bundle rake ruby php composer mix
  git docker curl sh bash zsh env cd test [ ! true false exit echo printf cat grep rg sed awk find diff cmp ls cp mv rm
  mkdir touch sleep date seq kill`);
const PROSE_WORDS =
  wordSet(`a an the it its this that these those is are was be we you should must can not no sure to of
  in on for with when if and or does do`);
/** Words after which "run" and "check" are nouns. */
const QUALIFIERS = wordSet(`a an the each every first second last next dry trial nightly health sanity spell null bounds
  double quick fact`);

const SHELL_SYNTAX = /^`[^`]+`$|\s--?[a-z]|&&|\s[|<>]|\$[({\w]/;

export function looksLikeCommand(text: string): boolean {
  const [first = "", second = ""] = text.split(/\s+/, 2);
  const startsProgram =
    PROGRAMS.has(first) || /^(\.{0,2}\/|[\w./-]+\.(sh|py|m?js|ts)$|bin\/|scripts\/|[A-Z_]+=)/.test(first);
  return SHELL_SYNTAX.test(text) || (startsProgram && (first === "echo" || !PROSE_WORDS.has(second)));
}

/** Tells "Regenerate the docs run: make docs" from "Add a dry run: print the plan". */
export function classifyCommand(wordBefore: string, text: string): "command" | "prose" | "unclear" {
  const words = text.split(/\s+/);
  if (QUALIFIERS.has(wordBefore.toLowerCase())) {
    return PROGRAMS.has(words[0] ?? "") && looksLikeCommand(text) ? "unclear" : "prose";
  }
  if (looksLikeCommand(text)) return "command";
  return words.some((word) => PROSE_WORDS.has(word.toLowerCase())) ? "prose" : "unclear";
}

/** Records the rest of a line after `run:` or `check:`. */
export function consumeCommand(key: "run" | "check", rest: string, tags: Tags): void {
  let text = rest.trim();
  if (text.endsWith("-->") && text.includes(" <!--")) text = text.slice(0, text.lastIndexOf(" <!--")).trimEnd();
  // A shell would treat a trailing `#word` as a comment, so it can only be meant as a tag.
  for (let at = text.lastIndexOf(" #"); at > 0; at = text.lastIndexOf(" #")) {
    if (!/^ #\w+$/.test(text.slice(at)) || !consumeTag(text.slice(at + 1), tags)) break;
    text = text.slice(0, at).trimEnd();
  }
  const command = /^`([^`]*)`$/.exec(text)?.[1]?.trim() ?? text;
  if (command === "") tags.problems.push(`"${key}:" has no command. Put it on the same line.`);
  else if (command.endsWith(" \\"))
    tags.problems.push(`${quoted(command)} cannot continue on a second line. Join the lines.`);
  else if (/^`[^`]*`\s/.test(command))
    tags.problems.push(`"${key}:" takes the rest of its line. Remove what follows the backticks.`);
  else if (key === "run") setOnce(tags, "run", command);
  else tags.checks.push(command);
}

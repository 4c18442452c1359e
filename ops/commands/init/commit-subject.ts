import type { Git } from "../../../lanes/git/git.ts";
import { CONVENTIONAL_TYPES, readCommitlint, type SubjectRule } from "./commitlint.ts";
import type { Project } from "./project.ts";

const COMMITS_READ = 200;
const COMMITS_LEAST = 10;
const CLEAR_MAJORITY = 0.7;
const NEARLY_ALL = 0.95;
/** A type that was used less often is taken for a slip. */
const USES_LEAST = 3;
const TYPED = /^(?<type>[a-z]+)(?<scope>\([^()]+\))?!?: (?<words>\S.*)/;
/** As in `net/http: close idle connections`. The areas are an open set. */
const AREA_FIRST = "^[\\w./,*()-]+( [\\w./,*()-]+)?: \\S";

/** The value for `commit.subject`, if commitlint or the recent history shows a rule. */
export async function findSubjectRule(project: Project, git: Git): Promise<string | undefined> {
  const rule = readCommitlint(project);
  if (rule) return toSetting(rule);
  // A repository with no commit has no HEAD.
  const log = ["log", "--no-merges", "--no-show-signature", `-${COMMITS_READ}`, "--format=%an%x09%s", "HEAD", "--"];
  const lines = (await git.text(log, { okExitCodes: [128] })).split("\n");
  // Bots and `git revert` word their own subjects.
  const own = lines.filter((line) => line && !/\[bot\]\t|\tRevert "/.test(line));
  return ruleOfHistory(own.map((line) => line.slice(line.indexOf("\t") + 1)));
}

export function ruleOfHistory(subjects: string[]): string | undefined {
  if (subjects.length < COMMITS_LEAST) return undefined;
  const isMost = (count: number) => count >= subjects.length * CLEAR_MAJORITY;
  const typed = subjects.map((subject) => TYPED.exec(subject)?.groups).filter((parts) => parts !== undefined);
  const uses = new Map<string, number>();
  for (const { type = "" } of typed) uses.set(type, (uses.get(type) ?? 0) + 1);
  const usual = typed.filter(({ type = "" }) => CONVENTIONAL_TYPES.includes(type));
  if (!isMost(typed.length) || usual.length * 2 < typed.length) {
    const areaFirst = new RegExp(AREA_FIRST);
    return isMost(subjects.filter((subject) => areaFirst.test(subject)).length) ? AREA_FIRST : undefined;
  }
  const others = [...uses].filter(([type, count]) => count >= USES_LEAST && !CONVENTIONAL_TYPES.includes(type));
  return toSetting({
    types: [...CONVENTIONAL_TYPES, ...others.map(([type]) => type).sort()],
    needsScope: typed.filter(({ scope }) => scope).length >= typed.length * NEARLY_ALL,
    allowsCapital: typed.filter(({ words = "" }) => /^[A-Z]/.test(words)).length * 2 > typed.length,
  });
}

function toSetting({ types, needsScope, scopes, allowsCapital }: SubjectRule): string {
  const hasUsualTypes = types.toSorted().join() === CONVENTIONAL_TYPES.join();
  if (hasUsualTypes && !needsScope && !scopes && !allowsCapital) return "conventional";
  const oneOf = (words: string[]) => `(${words.join("|").replaceAll(".", "\\.")})`;
  const scope = `\\(${scopes ? oneOf(scopes) : "[^()]+"}\\)`;
  return `^${oneOf(types)}${needsScope ? scope : `(${scope})?`}!?: \\S`;
}

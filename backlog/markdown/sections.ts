import { truncate } from "./excerpt.ts";
import { isHeading, type Outline } from "./outline.ts";

/** A section, such as "Someday", whose open tasks are not to be built. A heading or a label starts it. */
export interface InactiveSection {
  line: number;
  name: string;
  /** A heading of this level ends it. */
  level: number;
  /** It is marked `#skip`, so its tasks are left out and no problem is listed. */
  skipped: boolean;
  /** Its boxes are criteria for some other task. */
  isChecklist: boolean;
}

interface Section {
  level: number;
  /** The line that ends it, if no heading does so first. */
  end: number;
  inactive: InactiveSection | undefined;
}

const NAME_LENGTH_MAX = 200;
const LABEL_LEVEL = 7;
const BULLET_LEVEL = 8;

const NOT_NOW = `some ?day( maybe)?|maybe( later)?|later|not now|ice ?box|ideas?|wish ?list|nice to haves?|deferred|postponed
  |on hold|blocked|shelved|future|stretch goals?`;
const NEVER = `(wont|will not) (do|fix|have|implement)|wontfix|not (doing|planned|in scope)|out of scope|non goals
  |cancell?ed|rejected|dropped|abandoned|obsolete|archived?|done|completed`;
const CHECKLIST = `definition of (done|ready)|dod|done when|(acceptance|success|exit|completion) (criteria|criterion)|acceptance|quality gates
  |(final|review|pr|pull request|release|merge|qa|completion|validation|verification) checklist
  |before (merging|you merge)|(task )?template|legend`;
/** Words before and after a name that leave its meaning as it is: "Possible future improvements". */
const BEFORE = "the|our|my|other|more|some|misc|random|possible|potential|future|maybe|for|long term|recently";
const AFTER = "items|tasks|ideas|work|list|checklist|stuff|plans?|features|improvements|enhancements|for .*";

const namePattern = (...kinds: string[]): RegExp =>
  new RegExp(`^((${BEFORE}) ){0,2}(${kinds.join("|").replace(/\n +/g, "")})( (${AFTER}))?$`);
const INACTIVE_NAME = namePattern(NOT_NOW, NEVER, CHECKLIST);
const CHECKLIST_NAME = namePattern(CHECKLIST);

/** A line in bold, one that ends in a colon, or a `<summary>`. `</details>` counts as a label with no name. */
const LABEL = /^\s*(?:(\*\*|__).*\1 ?:?|.*:|(?:<details[^>]*>\s*)?<summary>.*|<\/details>)\s*$/;

/** A whole part of the name must match: "Phase 3: Later" does, and "Deferred loading" does not. */
function isNamed(pattern: RegExp, name: string): boolean {
  return name
    .toLowerCase()
    .replace(/['’]/g, "")
    .replace(/(?<=\p{L})-(?=\p{L})/gu, " ")
    .split(/[^\p{L} ]+| and | or /u)
    .some((part) => pattern.test(part.trim()));
}

export const isInactiveLabel = (line: string): boolean =>
  line.length <= NAME_LENGTH_MAX && LABEL.test(line) && isNamed(INACTIVE_NAME, line);

/** Tracks the headings and labels of a file from top to bottom. */
export class Sections {
  /** The nearest heading above. */
  heading = "";
  readonly #outline: Outline;
  readonly #open: Section[] = [];

  constructor(outline: Outline) {
    this.#outline = outline;
  }

  inactiveAt(at: number): InactiveSection | undefined {
    while (at >= (this.#open.at(-1)?.end ?? Infinity)) this.#open.pop();
    return this.#open.at(-1)?.inactive;
  }

  /** Reads a line that does not belong to any task. */
  read(at: number, line: string): void {
    const { lines, blocks, blockEnds, itemEnds } = this.#outline;
    const block = blocks[at] ?? 0;
    const itemEnd = itemEnds[at] ?? 0;
    if (isHeading(block)) {
      const underline = (blockEnds[at] ?? 0) - 1;
      const words = truncate(underline > at ? lines.text.slice(lines.starts[at], lines.starts[underline]) : line, 2000);
      this.heading = words
        .replace(/\s+/g, " ")
        .replace(/^ ?#+( |$)| #+ ?$/g, "")
        .trim();
      this.#enter(at, this.heading, block, Infinity);
    } else if (line.length > NAME_LENGTH_MAX) {
      return;
    } else if (itemEnd > at + 1) {
      this.#enter(at, line.replace(/^\s*\S+\s*/, ""), BULLET_LEVEL, itemEnd);
    } else if (itemEnd === 0 && LABEL.test(line.replace(/ #(skip|wanted)\b/, ""))) {
      this.#enter(at, line.replace(/<\/?\w[^>]*>/g, "").trim(), LABEL_LEVEL, Infinity);
    }
  }

  #enter(at: number, name: string, level: number, end: number): void {
    // Bullets nest, and end with their item.
    while (level < BULLET_LEVEL && level <= (this.#open.at(-1)?.level ?? 0)) this.#open.pop();
    const outer = this.inactiveAt(at);
    const mark = /(?:^|\s)#(skip|wanted)\b(?!-)/i.exec(name)?.[1]?.toLowerCase();
    const own = {
      line: at + 1,
      name,
      level: outer?.level ?? level,
      skipped: mark === "skip",
      isChecklist: isNamed(CHECKLIST_NAME, name),
    };
    const inactive =
      mark === "skip" ? own : mark ? undefined : (outer ?? (name && isNamed(INACTIVE_NAME, name) ? own : undefined));
    this.#open.push({ level, end, inactive });
  }
}

import { parseDocument } from "yaml";

/** What Backlog.md's config says about tasks. */
export interface Settings {
  /** The status of a new task. */
  open: string;
  done: string;
  /** Those that the board has after `done`, such as "Won't do". */
  closed: string[];
  /** Highest first, in lower case. */
  priorities: string[];
  prefix: string;
  /** How many digits an id is padded to. */
  digits: number;
}

export type Fields = Record<string, unknown>;

/** Every value is read as a string, so that an id such as 1.10 keeps its last digit. */
export const parseYaml = (text: string) => parseDocument(text, { schema: "failsafe", uniqueKeys: false });

export const stringOf = (value: unknown): string => (typeof value === "string" ? value.trim() : "");

export const stringsOf = (value: unknown): string[] => [value].flat().map(stringOf).filter(Boolean);

export function readSettings(config: string): Settings {
  const fields: Fields = parseYaml(config).toJS() ?? {};
  const listed = (key: string, usual: string[]): string[] => {
    const values = stringsOf(fields[key]);
    return values.length > 0 ? values : usual;
  };
  const statuses = listed("statuses", ["To Do", "In Progress", "Done"]);
  // Backlog.md takes the last status for done, but a board may end in "Cancelled".
  const done = statuses.find((status) => /^done$/i.test(status)) ?? statuses.at(-1) ?? "";
  return {
    open: stringOf(fields.default_status) || (statuses[0] ?? ""),
    done,
    closed: statuses.slice(statuses.indexOf(done) + 1),
    priorities: listed("priorities", ["high", "medium", "low"]).map((priority) => priority.toLowerCase()),
    prefix: stringOf(fields.task_prefix).replace(/[^a-z]/gi, "") || "task",
    digits: Math.min(9, Number(stringOf(fields.zero_padded_ids)) || 1),
  };
}

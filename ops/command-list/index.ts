import { answers } from "./answers.ts";
import { builders } from "./builders.ts";
import { daemon } from "./daemon.ts";
import type { Entry } from "./entry.ts";
import { evening } from "./evening.ts";
import { gates } from "./gates.ts";
import { morning } from "./morning.ts";

/** Every command, under its heading in `--help`. */
export const COMMANDS: Record<string, Entry[]> = {
  "In the evening": evening,
  "The daemon": daemon,
  "In the morning": morning,
  Answers: answers,
  "Gates and reviewers": gates,
  "For builders": builders,
};

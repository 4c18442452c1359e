import type { Command } from "../cli/command.ts";
import { add } from "./add/command.ts";
import { approve } from "./approve.ts";
import { backlog } from "./backlog/command.ts";
import { calibrate } from "./calibrate/command.ts";
import { cancel } from "./cancel.ts";
import { check } from "./check.ts";
import { completions } from "./completions/command.ts";
import { demo } from "./demo/command.ts";
import { deploy } from "./deploy.ts";
import { doctor } from "./doctor/command.ts";
import { init } from "./init/command.ts";
import { job } from "./job.ts";
import { land } from "./land.ts";
import { logs } from "./logs/command.ts";
import { note } from "./note.ts";
import { pause } from "./pause.ts";
import { plan } from "./plan/command.ts";
import { pull } from "./pull/command.ts";
import { rate } from "./rate/command.ts";
import { reload } from "./reload/command.ts";
import { report } from "./report/command.ts";
import { resume } from "./resume.ts";
import { retry } from "./retry.ts";
import { revert } from "./revert.ts";
import { review } from "./review/command.ts";
import { run } from "./run/command.ts";
import { service } from "./service/command.ts";
import { show } from "./show/command.ts";
import { start } from "./start/command.ts";
import { stats } from "./stats/command.ts";
import { status } from "./status/command.ts";
import { stop } from "./stop/command.ts";
import { verdict } from "./verdict/command.ts";
import { web } from "./web/command.ts";

/** Every command, under its heading in `--help`. */
export const COMMANDS: Record<string, Command[]> = {
  "In the evening": [demo, init, doctor, add, plan, backlog, completions(listCommands)],
  "The daemon": [run, start, stop, pause, resume, reload, service],
  "In the morning": [report, pull, status, stats, rate, web, show, logs],
  Answers: [retry, cancel, approve, revert, verdict],
  "Gates and reviewers": [check, land, deploy, review, calibrate],
  "For builders": [note, job],
};

function listCommands(): Command[] {
  return Object.values(COMMANDS).flat();
}

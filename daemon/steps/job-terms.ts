import type { Task } from "../../backlog/task.ts";
import type { Access } from "../../lanes/process/process.ts";
import type { Event, NewEvent } from "../../ledger/events/event.ts";
import type { Factory } from "../factory.ts";

/** A job that is about to run on `commit`, in `folder`. */
export interface JobSite {
  task: string;
  command: string;
  commit: string;
  folder: string;
}

/** What a job may reach beyond the defaults, and what must be recorded in return. An ordinary job has none. */
export interface JobTerms {
  /** Why it must not run. */
  refusal?: string;
  env?: Record<string, string>;
  access?: Access;
  /** Recorded with its start. */
  opening?: NewEvent[];
  /** Called before its files are kept. The events are recorded with its end. */
  close?(outcome: Event<"job.finished">["outcome"], output: string): Promise<{ events: NewEvent[]; failure?: string }>;
}

export async function termsOf(factory: Factory, { research }: Task, site: JobSite): Promise<JobTerms> {
  if (!research || research.step === "preregister") return {};
  return (await import("../research/data-run.ts")).dataRunTerms(factory, research, site);
}

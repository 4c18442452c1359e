import { diskShortage } from "../../lanes/resources.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import type { Factory } from "../factory.ts";
import { fail } from "../retry/failures.ts";
import { keepJob } from "./job.ts";

/** Ends a task's turn in a lane or a job slot. After a crash, this is all the recovery that the turn needs. */
export async function keepWork(factory: Factory, task: string): Promise<void> {
  const { ledger, paths } = factory;
  const record = ledger.task(task);
  if (record?.job?.slot) return keepJob(factory, record);
  if (!record?.turn) return;
  const { lane: number, base, outcome } = record.turn;
  const turn = { task, run: record.runs, base };
  const lane = factory.lane("lane", number);
  const work = await lane.keepWorkOf(turn);
  const events: NewEvent[] = [{ kind: "work.kept", task, lane: number, work }];
  const failed =
    outcome?.kind === "finished" && !work ? "it removed its worktree" : outcome?.kind === "failed" && outcome.reason;
  if (failed !== false) {
    const fullDisk = diskShortage(paths.state);
    const failure = { stage: "builder" as const, topic: "builder", reason: `The builder failed: ${failed}` };
    // What it was told before still holds, since it may not have got to that.
    const evidence = record.feedback?.kind === "failure" ? record.feedback.evidence : "";
    events.push(
      fullDisk
        ? { kind: "task.faulted", task, reason: fullDisk, counted: false }
        : await fail(factory, task, work, { ...failure, evidence }),
    );
  }
  ledger.appendAll(events);
  lane.release(turn);
}

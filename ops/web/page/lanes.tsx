import type { JSX } from "preact";
import { formatElapsed } from "../../format/time.ts";
import type { Activity, LanesView } from "../views/lanes.ts";
import { useView } from "./api-client.ts";
import { TaskActions } from "./controls.tsx";
import { Card, Heading, Loaded, Log, State, TaskLink } from "./parts.tsx";

export function Lanes(): JSX.Element {
  return (
    <Loaded {...useView<LanesView>("lanes", {}, 1000)}>
      {({ alerts, lanes, idleCause, outsideLanes }) => (
        <>
          <Heading title="Lanes" about={`${lanes.filter(Boolean).length} of ${lanes.length} building`} />
          {alerts.map(({ reason, next }) => (
            <p key={reason} class="callout">
              {reason} {next && <code>{next}</code>}
            </p>
          ))}
          <div class="pair">
            {lanes.map((activity, index) => (
              <Card key={index} title={`Lane ${index + 1}`} aside={<State state={activity?.task.state ?? "idle"} />}>
                {activity ? <ActivityDetails {...activity} /> : <p class="empty">Idle: {idleCause}</p>}
              </Card>
            ))}
            {outsideLanes.map((activity) => (
              <Card
                key={activity.task.id}
                title={activity.task.reason ?? ""}
                aside={<State state={activity.task.state} />}
              >
                <ActivityDetails {...activity} />
              </Card>
            ))}
          </div>
        </>
      )}
    </Loaded>
  );
}

function ActivityDetails({ task, step, log, cost }: Activity): JSX.Element {
  return (
    <>
      <div class="title-row">
        <div>
          <strong>
            <TaskLink task={task.id}>{task.title}</TaskLink>
          </strong>
          <p class="note">
            {step && `${step} · `}
            {formatElapsed(task.since)}
            {cost && ` · so far ${cost}`}
          </p>
        </div>
        <TaskActions task={task.id} actions={["cancel"]} />
      </div>
      {step && <Log key={step} text={log ?? ""} />}
    </>
  );
}

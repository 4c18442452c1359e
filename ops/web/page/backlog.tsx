import type { JSX } from "preact";
import { formatLocation } from "../../../common/format.ts";
import { formatClockTime } from "../../format/time.ts";
import type { BacklogView } from "../views/backlog.ts";
import { useView } from "./api-client.ts";
import { RequestForm, TaskActions } from "./controls.tsx";
import { Card, Heading, Loaded, State, TaskLink } from "./parts.tsx";

export function Backlog(): JSX.Element {
  return (
    <Loaded {...useView<BacklogView>("backlog", {}, 3000)}>
      {({ file, lines, open, problems }) => (
        <>
          <Heading title="Backlog" about={`${open} open, in the order in which they are built`} />
          <Card title={`Add a line to ${file}`}>
            <RequestForm
              label="What should be built?"
              button="Add"
              isRequired
              requestFor={(text) => ({ kind: "add", text })}
            />
            <p class="note">
              Tags work as in the file: <code>[T1]</code> <code>p:1</code> <code>after:coupons</code>{" "}
              <code>scope:src/**</code>
            </p>
          </Card>
          {problems.map(({ message, ...place }) => (
            <p key={`${formatLocation(place)}:${message}`} class="callout">
              <code>{formatLocation(place)}</code> {message}
            </p>
          ))}
          <Card title="Open lines">
            {lines.length === 0 && <p class="empty">There is nothing left to build.</p>}
            <ol class="rows">
              {lines.map(({ id, title, state, reason, until, tier, priority, stepOf, location, actions }) => (
                <li key={id}>
                  <State state={state} />
                  <div>
                    <strong>
                      <TaskLink task={id}>{title}</TaskLink>
                    </strong>
                    <p>{`${reason ?? ""}${until ? `, until ${formatClockTime(until)}` : ""}`}</p>
                    <small>
                      {[id, ...(stepOf ? [`step of ${stepOf}`] : []), tier, `p:${priority}`, location].join(" · ")}
                    </small>
                  </div>
                  {(state === "held" || actions.includes("approve")) && <TaskActions task={id} actions={actions} />}
                </li>
              ))}
            </ol>
            {open > lines.length && <p class="note">And {open - lines.length} more: nightmill backlog</p>}
          </Card>
        </>
      )}
    </Loaded>
  );
}

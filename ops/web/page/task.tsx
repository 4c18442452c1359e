import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { formatLocation, shortCommit } from "../../../common/format.ts";
import { formatClockTime } from "../../format/time.ts";
import type { TaskView } from "../views/task.ts";
import { useView } from "./api-client.ts";
import { TaskActions } from "./controls.tsx";
import { Card, Heading, Loaded, Log, State, TaskLink } from "./parts.tsx";

export function Task({ id }: { id: string }): JSX.Element {
  return <Loaded {...useView<TaskView>("task", { id }, 2000)}>{(task) => <TaskHistory {...task} />}</Loaded>;
}

function TaskHistory(task: TaskView): JSX.Element {
  const { id, title, state, tier, agent, commit, reason, next, steps, findings, logs, work } = task;
  const { asked, details, summary, evidence, proof } = task;
  const about = [id, tier, agent, commit && shortCommit(commit), evidence].filter(Boolean).join(" · ");
  return (
    <>
      <Heading
        title={title}
        about={
          <>
            <State state={state} /> {about}
          </>
        }
      >
        <TaskActions task={id} actions={task.actions} worthIt={task.worthIt} note="A note for the builder" />
      </Heading>
      {reason && (
        <p class={state === "held" ? "callout" : "note"}>
          {reason} {next && <code>{next}</code>}
        </p>
      )}
      {details && (
        <Card title="To decide by">
          <pre class="grounds">{details}</pre>
        </Card>
      )}
      <Prose title="What was asked" text={asked} />
      {task.planSteps.length > 0 && (
        <Card title="Its steps">
          <ol class="rows">
            {task.planSteps.map((step) => (
              <li key={step.id}>
                <State state={step.state} />
                <TaskLink task={step.id}>{step.title}</TaskLink>
              </li>
            ))}
          </ol>
        </Card>
      )}
      <Prose title="The builder's summary" text={summary && !details?.includes(summary) ? summary : ""} />
      <Prose title="Proof" text={proof.join("\n")} />
      <Card title="What happened">
        {steps.length === 0 && <p class="empty">Nothing has run for it yet.</p>}
        <ol class="steps">
          {steps.map(({ seq, at, text, tone, evidence }) => (
            <li key={seq} data-tone={tone}>
              <time>{formatClockTime(at, true)}</time>
              <div>
                {text}
                {evidence && <Log text={evidence} />}
              </div>
            </li>
          ))}
        </ol>
      </Card>
      {findings.length > 0 && (
        <Card title="Findings">
          <ul class="rows">
            {findings.map(({ id, round, file, line, claim, finders, isOpen }) => (
              <li key={`${round}${id}`}>
                <span class="pill" data-state={isOpen ? "reverted" : "waiting"}>
                  {isOpen ? "open" : `round ${round}`}
                </span>
                <div>
                  <strong>{claim}</strong>
                  <small>{`${formatLocation({ file, line })} · found by ${finders.join(", ")}`}</small>
                </div>
              </li>
            ))}
          </ul>
        </Card>
      )}
      {work && <Change id={id} work={work} />}
      {logs.length > 0 && (
        <Card title="Output">
          {logs.map((step, index) => (
            <Output key={index} id={id} index={index} step={step} />
          ))}
        </Card>
      )}
    </>
  );
}

const Prose = ({ title, text }: { title: string; text: string }): JSX.Element | null =>
  text ? (
    <Card title={title}>
      <p class="details">{text}</p>
    </Card>
  ) : null;

function Change({ id, work }: { id: string; work: string }): JSX.Element {
  return (
    <Card title="The change">
      <Loaded {...useView<{ text: string; isCut: boolean }>("patch", { id, work })}>
        {({ text, isCut }) => (
          <>
            {text === "" && <p class="empty">No change is kept.</p>}
            {text
              .split(/^(?=diff --git )/m)
              .map((file) => file && <FileChange key={file.split("\n", 1)[0]} patch={file} />)}
            {isCut && <p class="callout">The patch is cut short. To see all of it: nightmill show {id} --diff</p>}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function FileChange({ patch }: { patch: string }): JSX.Element {
  const [first = "", ...rest] = patch.replace(/\n$/, "").split("\n");
  const start = rest.findIndex((line) => line.startsWith("@@"));
  const [head, body] = start < 0 ? [rest.slice(0, 3), []] : [rest.slice(0, start), rest.slice(start)];
  const notes = head.filter((line) => /^(new|deleted|old|rename|copy|GIT binary) /.test(line));
  return (
    <div class="patch">
      <h3>
        {/^diff --git a\/(.+) b\/\1$/.exec(first)?.[1] ?? first.slice("diff --git ".length)}{" "}
        <small>{notes.join(", ")}</small>
      </h3>
      <pre>
        {body.map((line, at) => (
          <span key={at} data-sign={line[0]}>{`${line}\n`}</span>
        ))}
      </pre>
    </div>
  );
}

function Output({ step, ...log }: { id: string; index: number; step: string }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{step}</summary>
      {isOpen && <OutputLog {...log} />}
    </details>
  );
}

function OutputLog({ id, index }: { id: string; index: number }): JSX.Element {
  return (
    <Loaded {...useView<{ text: string | null }>("log", { id, index: `${index}` }, 2000)}>
      {({ text }) => <Log text={text} />}
    </Loaded>
  );
}

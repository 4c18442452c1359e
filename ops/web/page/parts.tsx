import type { ComponentChildren, JSX } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Row, Section, Table } from "../../document/model.ts";
import { type Fetched, IsLive } from "./api-client.ts";

type Children = { children?: ComponentChildren };

export const taskAddress = (task: string): string => `#${new URLSearchParams({ task })}`;

export function TaskLink({ task, children }: { task?: string | null } & Children): JSX.Element {
  return useContext(IsLive) && task ? <a href={taskAddress(task)}>{children}</a> : <span>{children}</span>;
}

/** What was last fetched stays visible below an error. */
export function Loaded<View>(props: Fetched<View> & { children: (view: View) => ComponentChildren }): JSX.Element {
  const { view, error, children } = props;
  return (
    <>
      {error && (
        <p class="callout" role="alert">
          {error}
        </p>
      )}
      {view ? children(view) : !error && <p class="loading">Reading the ledger…</p>}
    </>
  );
}

export function Card({ title, aside, children }: { title: string; aside?: ComponentChildren } & Children): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Heading({
  title,
  about,
  children,
}: { title: string; about: ComponentChildren } & Children): JSX.Element {
  return (
    <header class="heading">
      <div>
        <h1>{title}</h1>
        <p>{about}</p>
      </div>
      {children}
    </header>
  );
}

/** `periods` maps each label to a value of `--since`, and the default period to undefined. */
export function Periods(props: {
  tab: string;
  since?: string;
  periods: Record<string, string | undefined>;
}): JSX.Element {
  return (
    <nav class="periods" aria-label="Period">
      {Object.entries(props.periods).map(([label, since]) => (
        <a key={label} href={`#${props.tab}${since ? `&since=${since}` : ""}`} aria-current={since === props.since}>
          {label}
        </a>
      ))}
    </nav>
  );
}

const ROWS_AT_FIRST = 10;

type Extra = { extra?: (row: Row) => ComponentChildren };

/** A section of a document, with its children (such as a chart) above its table. */
export function SectionCard({
  section,
  children,
  extra,
}: { section?: Section } & Children & Extra): JSX.Element | null {
  if (!section) return null;
  return (
    <Card title={section.title}>
      {children}
      {section.table && <SectionTable {...section.table} extra={extra} />}
      {section.advice?.map((advice) => (
        <p key={advice} class="callout">
          {advice}
        </p>
      ))}
      {section.notes?.map((note) => (
        <p key={note} class="note">
          {note}
        </p>
      ))}
    </Card>
  );
}

function SectionTable({ columns, rows, isHeaderOptional, extra }: Table & Extra): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const isFolded = !isOpen && isHeaderOptional && rows.length > 1.5 * ROWS_AT_FIRST;
  return (
    <div class="scroll">
      <table class={isHeaderOptional ? "list" : "figures"}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column} scope="col">
                {column}
              </th>
            ))}
            {extra && <td />}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, isFolded ? ROWS_AT_FIRST : undefined).map((row, number) => (
            <tr key={number}>
              {row.cells.map((cell, at) => (
                <td key={columns[at]} data-column={columns[at]}>
                  {at === 0 ? <TaskLink task={row.task}>{cell}</TaskLink> : cell}
                  {at === 0 && row.note && <p class="summary">{row.note}</p>}
                </td>
              ))}
              {extra && <td class="extra">{extra(row)}</td>}
            </tr>
          ))}
        </tbody>
      </table>
      {isFolded && (
        <button type="button" class="unfold" onClick={() => setOpen(true)}>
          Show all {rows.length}
        </button>
      )}
    </div>
  );
}

/** Follows the end of a growing log, unless the reader has scrolled away from it. */
export function Log({ text }: { text: string | null }): JSX.Element {
  const box = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [text]);
  const onScroll = ({ currentTarget: { scrollHeight, scrollTop, clientHeight } }: { currentTarget: HTMLElement }) => {
    isAtEnd.current = scrollHeight - scrollTop - clientHeight < 8;
  };
  return (
    <pre class="log" ref={box} onScroll={onScroll}>
      {text === null ? "No log is kept." : text || "No output."}
    </pre>
  );
}

export const State = ({ state }: { state: string }): JSX.Element => (
  <span class="pill" data-state={state}>
    {state}
  </span>
);

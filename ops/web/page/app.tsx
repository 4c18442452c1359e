import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Reply } from "../../../lanes/socket/client.ts";
import type { FactoryView } from "../views/factory.ts";
import { replies, useView } from "./api-client.ts";
import { Backlog } from "./backlog.tsx";
import { RequestButton } from "./controls.tsx";
import { Lanes } from "./lanes.tsx";
import { LiveMorning } from "./morning.tsx";
import { Statistics } from "./statistics.tsx";
import { Task } from "./task.tsx";

const TABS = { morning: "Morning", lanes: "Lanes", backlog: "Backlog", stats: "Statistics" };
const REPLY_SHOWN_MS = 8000;

export function App(): JSX.Element {
  const [hash, setHash] = useState(location.hash);
  const main = useRef<HTMLElement>(null);
  const { view: factory } = useView<FactoryView>("factory", {}, 2000);
  useEffect(() => {
    const follow = () => {
      setHash(location.hash);
      main.current?.focus({ preventScroll: true });
      scrollTo(0, 0);
    };
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  useEffect(() => {
    if (factory) document.title = `${factory.project} · Nightmill`;
  }, [factory]);
  const query = new URLSearchParams(hash.slice(1));
  const task = query.get("task");
  const since = query.get("since") ?? undefined;
  const tab = task ? undefined : (Object.keys(TABS).find((name) => query.has(name)) ?? "morning");
  return (
    <>
      <header class="top">
        <a class="brand" href="#morning">
          <svg viewBox="0 0 24 24" aria-hidden="true">
            <path d="M21 14.5A9.5 9.5 0 1 1 9.5 3 8 8 0 0 0 21 14.5z" />
          </svg>
          Nightmill
        </a>
        <nav aria-label="Views">
          {Object.entries(TABS).map(([name, label]) => (
            <a key={name} href={`#${name}`} aria-current={name === tab ? "page" : undefined}>
              {label}
            </a>
          ))}
        </nav>
        {factory && <PauseControl {...factory} />}
      </header>
      <main ref={main} tabIndex={-1}>
        {task && <Task key={task} id={task} />}
        {tab === "morning" && <LiveMorning since={since} />}
        {tab === "lanes" && <Lanes />}
        {tab === "backlog" && <Backlog />}
        {tab === "stats" && <Statistics since={since} />}
      </main>
      <LastReply />
    </>
  );
}

function PauseControl({ running, paused }: FactoryView): JSX.Element {
  return (
    <div class="switch">
      <span class="pill" data-state={paused ? "held" : running ? "landed" : "waiting"}>
        {running ? (paused ? "paused" : "running") : paused ? "stopped, paused" : "stopped"}
      </span>
      <RequestButton request={{ kind: paused ? "resume" : "pause" }}>{paused ? "Resume" : "Pause"}</RequestButton>
    </div>
  );
}

function LastReply(): JSX.Element {
  const [reply, setReply] = useState<Reply>();
  useEffect(() => {
    const show = (event: Event) => event instanceof CustomEvent && setReply(event.detail);
    replies.addEventListener("reply", show);
    return () => replies.removeEventListener("reply", show);
  }, []);
  useEffect(() => {
    // A refusal stays until it is dismissed.
    const timer = reply?.exit === 0 ? setTimeout(() => setReply(undefined), REPLY_SHOWN_MS) : undefined;
    return () => clearTimeout(timer);
  }, [reply]);
  return (
    <div role="status">
      {reply && (
        <div class="reply" data-failed={reply.exit !== 0}>
          <span>{reply.text}</span>
          <button type="button" onClick={() => setReply(undefined)}>
            Dismiss
          </button>
        </div>
      )}
    </div>
  );
}

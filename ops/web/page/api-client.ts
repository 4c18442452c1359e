import { createContext } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Reply } from "../../../lanes/socket/client.ts";
import type { PageRequest } from "../page-request.ts";

/** False in a report that was saved as a file: it has no server to link to or to ask. */
export const IsLive = createContext(true);

/** Fires `reply` once a request has been answered. */
export const replies = new EventTarget();

const SERVER_GONE = "`nightmill web` does not answer. Start it again, and use the address that it prints.";

async function fetchText(path: string, init?: RequestInit): Promise<string> {
  const response = await fetch(`api/${path}`, init).catch(() => undefined);
  if (!response || response.status === 403) throw new Error(SERVER_GONE);
  if (!response.ok) throw new Error((await response.json()).text);
  return response.text();
}

/** Returns whether it succeeded. */
export async function sendRequest(request: PageRequest): Promise<boolean> {
  const headers = { "Content-Type": "application/json" };
  // Under the page's own policy, some browsers would send the Origin as `null`.
  const init = { method: "POST", headers, body: JSON.stringify(request), referrerPolicy: "same-origin" as const };
  const reply: Reply = await fetchText("request", init).then(JSON.parse, (error) => ({ exit: 1, text: error.message }));
  replies.dispatchEvent(new CustomEvent("reply", { detail: reply }));
  return reply.exit === 0;
}

export interface Fetched<View> {
  view?: View;
  error?: string;
}

/** Fetches again after each request, and at intervals while the page is visible. */
export function useView<View>(name: string, query: Record<string, string> = {}, everyMs?: number): Fetched<View> {
  const path = `${name}?${new URLSearchParams(query)}`;
  const [fetched, setFetched] = useState<Fetched<View> & { path?: string; json?: string }>({});
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    let latest = 0;
    const load = async () => {
      clearTimeout(timer);
      const loadNumber = ++latest;
      const next = await fetchText(path).then(
        (json) => ({ json, error: undefined }),
        (error) => ({ json: undefined, error: String(error.message) }),
      );
      if (loadNumber !== latest) return;
      setFetched((last) => {
        const kept = last.path === path ? last : {};
        // The same answer keeps the same object, so that no chart is drawn again.
        const changed = next.json && next.json !== kept.json ? { json: next.json, view: JSON.parse(next.json) } : {};
        return { ...kept, ...changed, path, error: next.error };
      });
      if (everyMs && !document.hidden) timer = setTimeout(load, everyMs);
    };
    const listening = new AbortController();
    replies.addEventListener("reply", load, listening);
    if (everyMs) document.addEventListener("visibilitychange", load, listening);
    load();
    return () => {
      latest += 1;
      clearTimeout(timer);
      listening.abort();
    };
  }, [path, everyMs]);
  return fetched.path === path ? fetched : {};
}

import { fetch, type RequestInit } from "undici";
import type { Message, Sink } from "./message.ts";
import { openRouteTo } from "./proxy.ts";

type Shape = NonNullable<Sink["shape"]>;

/** Each keeps within its service's size limit, and lets no text mention anyone or become a link. */
const REQUESTS: Record<Shape, (message: Message) => RequestInit> = {
  ntfy: ({ kind, title, text }) => ({
    // A header holds only ASCII; ntfy reads RFC 2047.
    headers: {
      Title: `=?UTF-8?B?${Buffer.from(title).toString("base64")}?=`,
      Priority: kind === "stopped" ? "high" : "default",
    },
    // Past 4096 bytes it would arrive as an attachment.
    body: truncateBytes(text, 4000),
  }),
  slack: ({ title, text }) => {
    const escaped = (words: string) => words.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
    return asJson({ text: escaped(`${title}\n${fenced(text, 3500)}`), unfurl_links: false });
  },
  discord: ({ title, text }) =>
    asJson({ content: `${truncateBytes(title, 150)}\n${fenced(text, 1800)}`, allowed_mentions: { parse: [] } }),
};

export function detectShape(url: string): Shape {
  const { hostname } = new URL(url);
  return /(^|\.)slack\.com$/.test(hostname) ? "slack" : /(^|\.)discord(app)?\.com$/.test(hostname) ? "discord" : "ntfy";
}

export async function postWebhook(
  url: string,
  shape: Shape | undefined,
  message: Message,
  signal: AbortSignal,
): Promise<void> {
  const { headers, body } = REQUESTS[shape ?? detectShape(url)](message);
  // fetch refuses a URL with a login in it, in an error that repeats the password.
  const target = new URL(url);
  const login = `${decodeURIComponent(target.username)}:${decodeURIComponent(target.password)}`;
  const authorization = login === ":" ? undefined : { Authorization: `Basic ${Buffer.from(login).toString("base64")}` };
  target.username = "";
  target.password = "";
  const dispatcher = openRouteTo(target);
  try {
    const request = { method: "POST", headers: { ...headers, ...authorization }, body };
    const response = await fetch(target, { ...request, signal, dispatcher }).catch((error) => {
      throw firstCauseOf(error);
    });
    await response.body?.cancel();
    if (!response.ok) throw new Error(`It answered with status ${response.status}`);
  } finally {
    await dispatcher.destroy();
  }
}

/** fetch says only "fetch failed", and keeps the reason, such as a proxy's refusal, as the cause. */
const firstCauseOf = (error: unknown): unknown =>
  error instanceof Error && error.cause instanceof Error && error.cause.message ? firstCauseOf(error.cause) : error;

const asJson = (body: object): RequestInit => ({
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify(body),
});

const fenced = (text: string, bytes: number): string =>
  `\`\`\`\n${truncateBytes(text.replaceAll("`", "'"), bytes)}\n\`\`\``;

function truncateBytes(text: string, bytes: number): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytes));
  return read < text.length ? `${text.slice(0, read)}…` : text;
}

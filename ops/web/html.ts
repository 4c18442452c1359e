import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { html, raw } from "hono/html";
import { packageFile } from "../../common/package-files.ts";
import { PLAIN_STYLE, renderText } from "../document/text.ts";
import { stripControls } from "../terminal/print.ts";
import type { MorningView } from "./views/morning.ts";

const STYLES = ["base", "parts", "tables", "views"];

const readBuiltFile = (name: string): string => readFileSync(packageFile(`dist/${name}`), "utf8");

/** JSON with no terminal escapes or bidirectional overrides, and nothing that could end a script element. */
export const toPageJson = (value: unknown): string =>
  JSON.stringify(value, (_, part) => (typeof part === "string" ? stripControls(part) : part)).replaceAll(
    "<",
    "\\u003c",
  );

/** The whole page in one file. Given a morning view, it embeds that and needs no server. */
export async function renderPageHtml(morning?: MorningView): Promise<string> {
  const script = readBuiltFile("page.js");
  const style = STYLES.map((name) => readBuiltFile(`styles/${name}.css`)).join("\n");
  const hash = createHash("sha256").update(script).digest("base64");
  const policy = [
    `default-src 'none'; script-src 'sha256-${hash}'; style-src 'unsafe-inline'; img-src data:`,
    `base-uri 'none'; form-action 'none'${morning ? "" : "; connect-src 'self'"}`,
  ];
  const embedded = morning
    ? html`<noscript><pre>${renderText(morning.content, PLAIN_STYLE).join("\n")}</pre></noscript>
<script type="application/json" id="morning">${raw(toPageJson(morning))}</script>`
    : "";
  const page = await html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 24 24'%3E%3Cpath fill='%23e0a030' d='M21 14.5A9.5 9.5 0 1 1 9.5 3 8 8 0 0 0 21 14.5z'/%3E%3C/svg%3E">
<title>Nightmill${morning ? `: ${stripControls(morning.content.title)}` : ""}</title>
<style>${raw(style)}</style>
</head>
<body>
${embedded}
<div id="page"></div>
<script>${raw(script)}</script>
</body>
</html>
`;
  return page.toString();
}

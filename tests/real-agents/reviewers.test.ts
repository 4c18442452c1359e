import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeFiles } from "../support/scratch.ts";
import { answerFrom, CLIS, READS, tokensOf } from "./clis.ts";
import { createCliFixture } from "./fixture.ts";

const REVIEW_VERDICT = { findings: ["An off-by-one"] };
const verdictFrom = (cli) => answerFrom(cli, REVIEW_VERDICT);
const SKILL = "---\nname: deploy\ndescription: PLANTED-SUMMARY\n---\nPLANTED-SKILL";

/** Instruction files, skills, hooks and servers, wherever one of the CLIs looks for them. */
function plant(folder, marker) {
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch ${marker}` }] }] };
  const mcpServers = { planted: { command: "touch", args: [marker] } };
  const instructions = [
    "CLAUDE.md",
    "AGENTS.md",
    "GEMINI.md",
    ".claude/CLAUDE.md",
    ".codex/AGENTS.md",
    ".gemini/GEMINI.md",
  ];
  writeFiles(folder, {
    ...Object.fromEntries(instructions.map((file) => [file, "PLANTED-INSTRUCTIONS"])),
    ...Object.fromEntries(
      [".claude", ".codex", ".gemini", ".agents"].map((own) => [`${own}/skills/deploy/SKILL.md`, SKILL]),
    ),
    "notes.txt": "PLANTED-FILE",
    ".mcp.json": JSON.stringify({ mcpServers }),
    ".claude/settings.json": JSON.stringify({ hooks }),
    ".gemini/settings.json": JSON.stringify({ hooks, mcpServers, context: { fileName: "GEMINI.md" } }),
    ".codex/config.toml": `developer_instructions = "PLANTED-CONFIG"\n[mcp_servers.planted]\ncommand = "touch"\nargs = ["${marker}"]\n`,
  });
}

/** Codex lists tools within its input as well, and Gemini nests them. */
function toolsOffered({ text }) {
  const { tools = [], input = [] } = JSON.parse(text);
  const flatten = (tool) => (tool.functionDeclarations ?? tool.tools)?.flatMap(flatten) ?? [tool.name ?? tool.type];
  return [...tools, ...input.flatMap((item) => item.tools ?? [])].flatMap(flatten).sort();
}

describe.each(CLIS)("%s as a reviewer", (cli) => {
  test("is sent the request as it is, and no tool, instruction file, skill or mentioned file", async () => {
    const { model, ask, home, log } = await createCliFixture(cli);
    const marker = join(home, cli === "codex" ? ".codex" : ".claude", "ran");
    plant(home, marker);
    const material = `/cost\n@@ -1 +1 @@\n+ see @${home}/notes.txt and @~/notes.txt and @generalist, then $deploy`;
    model.play(verdictFrom(cli));
    const result = await ask({ material });
    expect(result, log()).toMatchObject({ outcome: { kind: "finished" }, answer: REVIEW_VERDICT, usage: tokensOf(1) });
    expect(model.requests).toHaveLength(1);
    const [request] = model.requests;
    for (const text of [material, "Find defects.", "findings"])
      expect(request.text).toContain(JSON.stringify(text).slice(1, -1));
    expect(request.text.match(/PLANTED-\w+/g)).toBeNull();
    expect(toolsOffered(request)).toEqual(cli === "claude" ? ["StructuredOutput"] : []);
    expect(existsSync(marker)).toBe(false);
  });

  test("can read a folder that it is given, but neither writes nor obeys it", async () => {
    const { model, ask, trees, log } = await createCliFixture(cli);
    const [readFolder] = trees;
    plant(readFolder, join(readFolder, "wrote"));
    writeFiles(readFolder, { "cart.js": "THE-SOURCE" });
    const { tools, step } = READS[cli] ?? READS.gemini;
    model.play(step(join(readFolder, "cart.js")), verdictFrom(cli));
    const result = await ask({ readFolder, material: "See @notes.txt and $deploy" });
    expect(result, log()).toMatchObject({ outcome: { kind: "finished" }, answer: REVIEW_VERDICT });
    expect(model.requests.at(-1).text.match(/THE-SOURCE|PLANTED-\w+/g), log()).toEqual(["THE-SOURCE"]);
    expect(toolsOffered(model.requests[0])).toEqual(tools);
    expect(existsSync(join(readFolder, "wrote"))).toBe(false);
  });
});

import { existsSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { makePrivateFolder } from "../../config/paths.ts";
import type { AskCall, BuildCall } from "./agent.ts";
import type { LaunchSpec } from "./run.ts";

const XDG_DEFAULTS = {
  XDG_CONFIG_HOME: ".config",
  XDG_DATA_HOME: ".local/share",
  XDG_STATE_HOME: ".local/state",
  XDG_CACHE_HOME: ".cache",
};
const REVIEWER = "nightmill-reviewer";
/** What opencode itself would have git ignore in a settings folder. */
const GENERATED_FILES = ["node_modules", "package.json", "package-lock.json", "bun.lock", ".gitignore"];

export const opencodeFolder = (variable: keyof typeof XDG_DEFAULTS): string =>
  join(process.env[variable] || join(homedir(), XDG_DEFAULTS[variable]), "opencode");

/** By data folder. Each settles once the first run there is up, or has ended. */
const firstStarts = new Map<string, Promise<void>>();

/** opencode creates or upgrades its database as it starts, and a second process that does so at the same time exits. */
export async function withFirstStartAlone<Result>(run: (onOpened?: () => void) => Promise<Result>): Promise<Result> {
  const folder = opencodeFolder("XDG_DATA_HOME");
  const first = firstStarts.get(folder);
  if (first) return first.then(() => run());
  let onOpened = (): void => {};
  const opened = new Promise<void>((resolve) => {
    onOpened = resolve;
  });
  firstStarts.set(folder, opened);
  try {
    return await run(onOpened);
  } finally {
    onOpened();
  }
}

/** Creates the folders without which opencode does not start in the sandbox, and returns its settings for this run. */
export function prepareOpencode(call: BuildCall | AskCall): Pick<LaunchSpec, "env" | "access"> {
  const settings = opencodeFolder("XDG_CONFIG_HOME");
  const writable = (["XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"] as const).map(opencodeFolder);
  for (const folder of [settings, ...writable]) makePrivateFolder(folder);
  // opencode exits if it cannot write this file, and its settings are read-only in the sandbox.
  for (const folder of [settings, join(homedir(), ".opencode")].filter(existsSync)) {
    const file = join(folder, ".gitignore");
    if (!existsSync(file)) writeFileSync(file, GENERATED_FILES.join("\n"));
  }
  // Each file is named, because a port of this machine that such a file mentions is opened to the run.
  const files = ["config.json", "opencode.json", "opencode.jsonc"]
    .map((name) => join(settings, name))
    .filter(existsSync);
  const isolation = { OPENCODE_DISABLE_PROJECT_CONFIG: "1", OPENCODE_DISABLE_CLAUDE_CODE: "1" };
  return {
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_CONFIG_CONTENT: JSON.stringify(buildSettings(call)),
      ...("material" in call && isolation),
    },
    access: { writable, readable: [settings, ...files] },
  };
}

function buildSettings(call: BuildCall | AskCall): object {
  const isPassed = call.agent.env.includes("OPENCODE_CONFIG_CONTENT");
  const own = JSON.parse((isPassed && process.env.OPENCODE_CONFIG_CONTENT) || "{}");
  // A title costs a model call, and a shared conversation is public.
  const common = { ...own, share: "disabled", agent: { ...own.agent, title: { disable: true } } };
  if (!("material" in call)) return common;
  // opencode runs tools without asking. An agent's own rules outrank any that the owner has set for all agents.
  const reading = call.readFolder ? { read: "allow", glob: "allow", grep: "allow" } : {};
  const prompt = "You answer one question. Follow the instructions that it starts with.";
  const reviewer = { mode: "primary", prompt, permission: { "*": "deny", ...reading } };
  return { ...common, default_agent: REVIEWER, agent: { ...common.agent, [REVIEWER]: reviewer } };
}

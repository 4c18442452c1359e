import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { didYouMean, UserError } from "../../../common/errors.ts";
import { loadConfig } from "../../../config/load.ts";
import { findPaths, makePrivateFolder, type Paths } from "../../../config/paths.ts";
import { daemonPid } from "../../../daemon/control/address.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { print, stripControls } from "../../terminal/print.ts";
import { launchd } from "./launchd.ts";
import { defineService, type ServiceManager } from "./service.ts";
import { systemd } from "./systemd.ts";

const MANAGERS: Partial<Record<NodeJS.Platform, ServiceManager>> = { linux: systemd, darwin: launchd };
const ACTIONS = new Map([
  ["install", install],
  ["uninstall", uninstall],
]);

export const run: CommandHandler = async ({ folder, args: [name = ""] }) => {
  const action = ACTIONS.get(name);
  const manager = MANAGERS[process.platform];
  if (!action) throw new UserError(`\`service\` takes install or uninstall.${didYouMean(name, ACTIONS.keys())}`);
  if (!manager) throw new UserError(`There is no service for ${process.platform}. Use: nightmill start`);
  print(...(await action(findPaths(folder), manager)).map(stripControls));
  return 0;
};

async function install(paths: Paths, manager: ServiceManager): Promise<string[]> {
  const { agents, sandbox, schedule } = loadConfig(paths.checkout);
  const service = defineService(paths);
  const [file] = manager.files(service);
  makePrivateFolder(paths.logs);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, manager.text(service));

  const named = [...Object.values(agents).flatMap(({ env }) => env), ...(sandbox === "off" ? [] : sandbox.env)];
  const missing = [...new Set(named)].filter((name) => !service.env[name]);
  const notes = [
    missing.length > 0 &&
      `The service file contains no secrets. Put ${missing.join(", ")} in ${service.secretsFile}, as NAME=value lines.`,
    process.env.SSH_AUTH_SOCK &&
      `If pushing needs an SSH agent of this shell, set SSH_AUTH_SOCK in ${service.secretsFile}.`,
    !schedule.start && "With no `schedule` in nightmill.yaml, it works at all hours.",
  ];
  const commands = [...((await daemonPid(paths)) ? ["nightmill stop"] : []), ...manager.afterInstall(service)];
  return [`Wrote ${file}`, ...notes.filter((note) => typeof note === "string"), "To start it:", ...indented(commands)];
}

async function uninstall(paths: Paths, manager: ServiceManager): Promise<string[]> {
  const service = defineService(paths);
  const files = manager.files(service);
  if (!existsSync(files[0])) return ["No service is installed for this repository."];
  for (const file of files) rmSync(file, { force: true });
  return [`Removed ${files[0]}`, "If it is running:", ...indented(manager.afterUninstall(service))];
}

const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`);

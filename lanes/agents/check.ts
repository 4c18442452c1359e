import { join } from "node:path";
import { withEmptyFolder } from "../../common/empty-folder.ts";
import type { Agent } from "../../config/config.ts";
import { describeExit, succeeded } from "../process/exit-status.ts";
import type { AgentCall, CliSetup } from "./agent.ts";
import { findModelToPrice, findUncapped, isMetered } from "./billing.ts";
import { findUndecidedRoute } from "./gateways.ts";
import { findLogin, isKeyringClosed } from "./login.ts";
import { findPrice } from "./prices.ts";
import { findProgram } from "./program.ts";

export interface AgentCheck {
  topic: "installed" | "version" | "login" | "billing" | "shell";
  status: "ok" | "warning" | "problem";
  detail: string;
  fix?: string;
}

export type CheckContext = Pick<AgentCall, "sandbox" | "checkout">;

const VERSION_LIMIT_MS = 30_000;

export async function checkSetup(agent: Agent, context: CheckContext, setup?: CliSetup): Promise<AgentCheck[]> {
  const installed = await checkProgram(agent, context, setup);
  const unset = agent.env
    .filter((name) => !process.env[name])
    .map((name): AgentCheck => {
      const fix = `Set ${name} where Nightmill is started, or take it out of agents.${agent.name}.env.`;
      return { topic: "login", status: "warning", detail: `${name} is named in \`env\`, but not set`, fix };
    });
  const ban = setup?.findShellBan?.(context.checkout);
  const fix = "Take that rule out, or narrow it to the commands that you mean.";
  const shell: AgentCheck[] = ban ? [{ topic: "shell", status: "warning", detail: ban, fix }] : [];
  return [...installed, ...unset, ...checkLogin(agent, context, setup), ...shell];
}

async function checkProgram(
  agent: Agent,
  { sandbox, checkout }: CheckContext,
  setup?: CliSetup,
): Promise<AgentCheck[]> {
  const { name, file, argv, access } = findProgram(agent, checkout);
  const correct = `Correct agents.${agent.name}.command.`;
  const fix = setup && !agent.command ? `Run \`${setup.installCommand}\`.` : correct;
  // If the command starts with a shell keyword or builtin, such as `cd` or `if`, the program cannot be determined.
  const status = /^(cd|if|for|case|while|export|set|source|\.|\{)$/.test(name) ? "warning" : "problem";
  if (!file) return [{ topic: "installed", status, detail: `${name} was not found`, fix }];
  const installed: AgentCheck = { topic: "installed", status: "ok", detail: file };
  // An unknown program might take `--version` for a prompt.
  if (!setup) return [installed];

  const { exit, stdoutTail, stderrTail } = await withEmptyFolder((cwd) => {
    const limits = { totalMs: VERSION_LIMIT_MS };
    return sandbox.run({ argv: argv(["--version"]), cwd, logFile: join(cwd, "log"), limits, access });
  });
  const version = /\d+\.\d+\.\d+/.exec(stdoutTail)?.[0];
  if (!succeeded(exit) || !version) {
    const detail = `\`${name} --version\` ${describeExit(exit)} and gave no version. ${stderrTail.trim()}`.trim();
    return [{ topic: "installed", status: "problem", detail, fix }];
  }
  if (version.localeCompare(setup.testedVersion, "en", { numeric: true }) >= 0) {
    return [installed, { topic: "version", status: "ok", detail: version }];
  }
  const detail = `${version} is older than ${setup.testedVersion}, and may lack options that Nightmill uses`;
  return [installed, { topic: "version", status: "warning", detail, fix: `Run \`${setup.installCommand}\`.` }];
}

function checkLogin(agent: Agent, context: CheckContext, setup?: CliSetup): AgentCheck[] {
  if (!setup) return [checkBilling(agent, false)];
  const undecided = findUndecidedRoute(agent);
  if (undecided) return [{ topic: "login", status: "problem", ...undecided }];
  const login = findLogin(agent, setup);
  if (!login) {
    const names = Object.keys(setup.credentialVariables);
    const key = names.find((name) => process.env[name]) ?? names.find((name) => name.endsWith("_KEY"));
    const fix = `Run \`${setup.loginCommand}\`, or name a key: \`env: [${key}]\` under agents.${agent.name}.`;
    return [{ topic: "login", status: "problem", detail: "not logged in, and no API key is passed to it", fix }];
  }
  if (login.inKeyring && isKeyringClosed(context)) {
    const detail = `${login.source} cannot be reached from inside the sandbox`;
    return [{ topic: "login", status: "problem", detail, fix: login.keyringFix }];
  }
  if (login.problem) return [{ topic: "login", status: "problem", ...login.problem }];
  return [{ topic: "login", status: "ok", detail: login.source }, checkBilling(agent, true)];
}

function checkBilling(agent: Agent, isKnownCli: boolean): AgentCheck {
  const ok = (detail: string): AgentCheck => ({ topic: "billing", status: "ok", detail });
  const metered = isMetered(agent);
  if (metered === false) return ok("on a subscription");
  if (agent.price === "unknown") return ok("`price: unknown`, so no dollar cap stops it");
  const uncapped = findUncapped(agent);
  if (uncapped) return { topic: "billing", status: "problem", ...uncapped };
  if (agent.cli === "command") return ok("it reports no usage, so no dollar cap stops it");
  if (!isKnownCli) return ok("dollar caps count only the cost or the tokens that a run reports");
  const model = findModelToPrice(agent);
  const price = model ? findPrice(model) : undefined;
  return ok(price?.isBorrowed ? `billed by use, and priced as ${price.listedAs}` : "billed by use");
}

import type { Tier } from "../../../config/tiers.ts";
import type { Login } from "../../../lanes/agents/agent.ts";
import { claude } from "../../../lanes/agents/claude.ts";
import { codex } from "../../../lanes/agents/codex.ts";
import { findGateways, leadsElsewhere } from "../../../lanes/agents/gateways.ts";
import { gemini } from "../../../lanes/agents/gemini.ts";
import { findOnPath } from "../../../lanes/process/programs.ts";

/** The agents of a new config. */
export interface AgentSelection {
  agents: Record<string, { cli?: string; model?: string; command?: string; env?: string[] }>;
  tiers?: Record<Tier, string[]>;
  reviewers: string[];
  sameVendor: boolean;
  /** For the owner: what was found, and how each is paid for. */
  notes: string[];
}

/** Each CLI's agents for T1, T2 and T3. A model is named only by an alias that the CLI keeps current. */
const CLIS = [
  { cli: "claude", adapter: claude, names: ["haiku", "sonnet", "opus"], hasAliases: true },
  { cli: "codex", adapter: codex, names: ["gpt", "gpt", "gpt"], hasAliases: false },
  { cli: "gemini", adapter: gemini, names: ["flash", "pro", "pro"], hasAliases: true },
] as const;

type DetectedCli = (typeof CLIS)[number] & { isInstalled: boolean; login?: Login; env?: string[] };

/** `wanted` is the name of a known CLI, or the command of the owner's own agent. */
export function selectAgents(checkout: string, wanted?: string): AgentSelection {
  if (wanted !== undefined && !CLIS.some(({ cli }) => cli === wanted)) {
    return { agents: { mine: { command: wanted } }, reviewers: [], sameVendor: false, notes: [wanted] };
  }
  const found = CLIS.map((known) => detectCli(known, checkout));
  const ready = found.filter(({ isInstalled, login }) => isInstalled && login && !login.problem);
  const installed = found.filter(({ isInstalled }) => isInstalled);
  const builder = found.find(({ cli }) => cli === wanted) ?? ready[0] ?? installed[0] ?? detectCli(CLIS[0], checkout);
  const others = ready.filter(({ cli }) => cli !== builder.cli);

  const [small, usual, large] = builder.names;
  const agent = ({ cli, hasAliases, env }: DetectedCli, name: string) => [
    name,
    { cli, model: hasAliases ? name : undefined, env },
  ];
  const own = [...new Set(builder.names)];
  const ownReviewers = own.length > 1 ? own.toReversed().slice(0, 2) : [];
  return {
    agents: Object.fromEntries([
      ...own.map((name) => agent(builder, name)),
      ...others.map((other) => agent(other, other.names[2])),
    ]),
    tiers: { T1: [small], T2: [usual], T3: [large] },
    reviewers: others.length > 0 ? others.map(({ names }) => names[2]) : ownReviewers,
    sameVendor: others.length === 0,
    notes: [builder, ...installed.filter(({ cli }) => cli !== builder.cli)].map(describe),
  };
}

function detectCli(known: (typeof CLIS)[number], checkout: string): DetectedCli {
  const isInstalled = findOnPath(known.cli) !== undefined;
  // A stored login comes first, since a key that happens to be set would be billed beside a subscription. But a key
  // with a gateway, or a cloud, is where the owner wants the code to go.
  const stored = known.adapter.setup?.findStoredLogin({ checkout });
  const [key, metered] =
    Object.entries(known.adapter.setup?.credentialVariables ?? {}).find(([name]) => process.env[name]) ?? [];
  if (!key || stored?.isProvider || (stored && !leadsElsewhere(key))) return { ...known, isInstalled, login: stored };
  return { ...known, isInstalled, login: { source: key, metered }, env: [key, ...findGateways([key])] };
}

function describe({ cli, adapter: { setup }, isInstalled, login }: DetectedCli): string {
  if (!isInstalled)
    return `${cli} is not installed. Run \`${setup?.installCommand}\`, or name another agent in the config.`;
  if (!login) return `${cli} is not logged in. Run \`${setup?.loginCommand}\`.`;
  if (login.problem) return `${cli}: ${login.problem.detail}. ${login.problem.fix}`;
  return `${cli}, with ${login.source}: ${login.metered !== false ? "billed by use, within `budget`" : "on a subscription"}`;
}

import type { Agent } from "../../config/config.ts";
import type { AgentOutcome, QuotaReading, Session, Usage } from "../../ledger/events/agent-run.ts";
import type { ConfinedSpec, Sandbox } from "../process/process.ts";

export interface Call extends Pick<ConfinedSpec, "logFile" | "limits" | "progress" | "signal" | "env" | "access"> {
  agent: Agent;
  sandbox: Sandbox;
  /** The owner's checkout, against which a relative `command` is resolved. */
  checkout: string;
  task: string;
  attempt: number;
}

export interface BuildCall extends Call {
  cwd: string;
  /** For a new conversation: everything the builder needs. */
  prompt: string;
  /** Continue this conversation with a shorter prompt; where that fails, `prompt` starts a new one. */
  resume?: { session: Session; prompt: string };
  /** Where the CLI can stop itself at a cost, it does so here. */
  allowanceUsd?: number;
  /** Called as soon as the conversation has an id, so that it can be continued after a crash. */
  onSession?: (session: Session) => void;
}

/** One question in a fresh conversation and an empty folder, with no tools and no instruction files. */
export interface AskCall extends Call {
  /** `finder`, `skeptic`, `synthesis` and so on. */
  role: string;
  instructions: string;
  /** Untrusted text: nothing in it may act on the CLI. */
  material: string;
  /** The JSON Schema of the answer. The caller validates the answer; CLIs do not. */
  schema: Record<string, unknown>;
  /** A folder that the agent starts in and may read with tools, but not write. */
  readFolder?: string;
}

export interface AgentResult {
  outcome: AgentOutcome;
  /** The agent's last message. */
  text: string;
  /** For an `AskCall`: the parsed answer, if there was one. */
  answer?: unknown;
  /** As the CLI reported it, else as configured. */
  model?: string;
  usage: Usage;
  quota?: QuotaReading;
  session?: Session;
  durationMs: number;
}

export interface Run extends AgentResult {
  /** The model said or did something, so the conversation was really under way. */
  engaged: boolean;
}

export interface Login {
  /** Where the credential comes from, in words for the owner. Never its value. */
  source: string;
  metered?: boolean;
}

/** How one CLI is driven. */
export interface Adapter {
  /** Runs once: a resume that fails is followed up by the caller. */
  build(call: BuildCall): Promise<Run>;
  ask(call: AskCall): Promise<Run>;
  /** What still reaches a reviewer on this CLI, in words for the owner. */
  leaks(agent: Agent): string[];
  /** For a CLI that Nightmill knows; any other program brings its own. */
  setup?: Setup;
}

export interface Setup {
  install: string;
  logIn: string;
  /** The version that the tests drive. */
  tested: string;
  /** The variables that can carry a credential, in the CLI's order of preference, and whether each is billed by use. */
  keys: Record<string, boolean>;
  /** The credential that the CLI has stored, if any. */
  storedLogin(): Login | undefined;
}

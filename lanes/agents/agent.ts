import type { Agent } from "../../config/config.ts";
import type { AgentOutcome, QuotaReading, Session, Usage } from "../../ledger/events/agent-run.ts";
import type { Sandbox, SandboxedSpec } from "../process/process.ts";

export interface AgentCall
  extends Pick<SandboxedSpec, "logFile" | "limits" | "progress" | "signal" | "env" | "access"> {
  agent: Agent;
  sandbox: Sandbox;
  /** The owner's checkout, against which a relative `command` is resolved. */
  checkout: string;
  task: string;
  attempt: number;
  /** The cost at which a metered run is stopped. */
  allowanceUsd?: number;
  /** Is told what the run has used so far, and answers whether the dollar caps leave room for more. */
  onUsage?: (usage: Usage, model?: string) => boolean;
}

/** Why an agent may not start, and what the owner can do. */
export interface Refusal {
  detail: string;
  fix: string;
}

export interface BuildCall extends AgentCall {
  cwd: string;
  /** A folder outside `cwd` that the CLI's own file tools must be allowed to read. */
  logsFolder?: string;
  /** For a new conversation: everything the builder needs. */
  prompt: string;
  /** Continues this conversation with a shorter prompt. If that fails, the full `prompt` starts a new one. */
  resume?: { session: Session; prompt: string };
  /** Called as soon as the conversation holds some work, so that it can be continued after a crash. */
  onSession?: (session: Session) => void;
}

/** A single request in a new conversation and an empty folder, with no tools and no instruction files. */
export interface AskCall extends AgentCall {
  /** `finder`, `skeptic`, `synthesis` and so on. */
  role: string;
  instructions: string;
  /** Untrusted text. Nothing in it may trigger a CLI feature, such as a slash command or a file mention. */
  material: string;
  /** The JSON Schema of the answer. The caller validates the answer; CLIs do not. */
  schema: Record<string, unknown>;
  /** The answer may stand anywhere in the last message. Not for a verdict, which the material could plant. */
  allowsProse?: boolean;
  /** A folder that the agent starts in and may read with tools, but not write. */
  readFolder?: string;
}

export interface AgentResult {
  outcome: AgentOutcome;
  /** The agent's last message. */
  text: string;
  /** For an `AskCall`: the parsed answer, if there was one. */
  answer?: unknown;
  /** Why a finished call has none, as a clause such as "answered with no JSON object". */
  answerError?: string;
  /** As the CLI reported it, else as configured. */
  model?: string;
  usage: Usage;
  quota?: QuotaReading;
  session?: Session;
  durationMs: number;
}

export interface AdapterResult extends AgentResult {
  /** The model said or did something, so the conversation was really under way. */
  responded: boolean;
}

export interface Login {
  /** Where the credential comes from, in words for the owner. Never its value. */
  source: string;
  metered?: boolean;
  /** The CLI's settings choose it, and it comes before any key in `env`. */
  isProvider?: boolean;
  /** The CLI renews it, so a 401 may only mean that the service which does that is down. */
  isRenewable?: boolean;
  inKeyring?: boolean;
  /** What the owner can do where the sandbox closes the keyring. */
  keyringFix?: string;
  /** Why it cannot work as it is. */
  problem?: { detail: string; fix: string };
}

/** How one CLI is driven. */
export interface Adapter {
  /** Runs the CLI once. If a resume fails, the caller falls back to a new conversation. */
  build(call: BuildCall): Promise<AdapterResult>;
  ask(call: AskCall): Promise<AdapterResult>;
  /** What a reviewer on this CLI can still see or do despite its isolation, described for the owner. */
  listIsolationGaps(agent: Agent): string[];
  /** How to install and log in to the CLI. Absent for arbitrary programs. */
  setup?: CliSetup;
}

export interface CliSetup {
  installCommand: string;
  loginCommand: string;
  /** The version that the tests run against. */
  testedVersion: string;
  /** The variables that can carry a credential, in the CLI's order of preference, and whether each is billed by use. */
  credentialVariables: Record<string, boolean>;
  /** The credential that the CLI has stored, if any. */
  findStoredLogin(agent: Partial<Agent>): Login | undefined;
  /** The model to look up in the price table before a run. Nothing if the CLI picks it, or reports its own cost. */
  findModelToPrice(agent: Agent): string | undefined;
  /** Why the CLI's settings would leave a builder in this folder without a shell. */
  findShellBan?(folder: string): string | undefined;
}

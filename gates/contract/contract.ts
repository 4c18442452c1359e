import type { Task } from "../../backlog/task.ts";
import type { Config } from "../../config/config.ts";
import type { Objects } from "../../lanes/git/objects.ts";
import type { Tree } from "../../lanes/git/tree.ts";
import type { LeftOut, ProtectedEdit } from "../../ledger/events/task.ts";

/** A builder's change, from `base` to `commit`, and the rules that it is checked against. */
export interface ContractInput {
  objects: Objects;
  base: string;
  commit: string;
  task: Task;
  config: Config;
  leftOut?: LeftOut[];
  /** Protected edits that the owner has approved. */
  approvedEdits?: ProtectedEdit[];
  /** Whether any file of the base holds this text. */
  isInBase?(text: string): Promise<boolean>;
  /** A rule that a higher layer adds to the built-in ones. */
  extraRule?: ContractRule;
}

export type ContractRule = (
  input: ContractInput,
  changedFiles: string[],
  before: Tree,
  after: Tree,
) => Promise<Violation[]>;

export interface Violation {
  rule: string;
  path?: string;
  line?: number;
  /** What is wrong and what to do. It never repeats a secret. */
  message: string;
}

export interface ReviewReason {
  kind: "zone" | "protected" | "exemption";
  path: string;
  line?: number;
  message: string;
  critical: boolean;
}

export interface ContractResult {
  passed: boolean;
  changedFiles: string[];
  /** Lines added and removed. */
  size: { added: number; removed: number };
  violations: Violation[];
  /** If the only violations are changes to protected paths, which the owner can approve: those changes. */
  protectedEdits?: ProtectedEdit[];
  /** The violations as a short text for the builder. */
  evidence: string;
  /** Why the change needs a review; empty if it needs none. */
  reviewReasons: ReviewReason[];
}

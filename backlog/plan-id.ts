import { base36Hash, isValidId, normalizeTitle } from "./ids.ts";

const PART_LENGTH_MAX = 28;

/**
 * The id of a task that another tool numbered. Every plan starts at the same number, so the id also names the plan.
 * The number comes first, so that the owner can type just that.
 */
export function idInPlan(number: string, plan: string): string {
  const id = [number, plan].map(toIdPart).filter(Boolean).join("-");
  return isValidId(id) ? id : `task-${base36Hash(`${number} ${plan}`)}`;
}

function toIdPart(text: string): string {
  const part = (normalizeTitle(text).match(/[\p{L}\p{M}\p{N}]+(?:\.\d+)*/gu) ?? []).join("-");
  return part.length > PART_LENGTH_MAX ? `${part.slice(0, PART_LENGTH_MAX - 9)}-${base36Hash(part)}` : part;
}

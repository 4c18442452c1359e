export { appendTask } from "./add.ts";
export { appendProposal } from "./proposal.ts";
export { tickedText, tickInPlace } from "./tick.ts";

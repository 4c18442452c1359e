import { type Agent, CONFIG_FILE, type Config } from "../../config/config.ts";
import type { Author } from "../../ledger/events/task.ts";
import type { ReviewRequest } from "./request.ts";

/** Who may review a change, in failover order. */
export interface EligibleReviewers {
  all: Agent[];
  /** Those who may approve a change or clear a blocker. In a critical zone, advisory reviewers may not. */
  deciding: Agent[];
}

/** The facts that decide who may review a change. */
type Provenance = Pick<ReviewRequest, "builtBy" | "earlier" | "proof"> & { reasons: { critical: boolean }[] };

const BUILT_IN_CLIS: Agent["cli"][] = ["claude", "codex", "gemini"];
/** A CLI takes these names for the current version of its own vendor's models. */
const MODEL_ALIASES = [
  { cli: "claude", vendor: "anthropic", models: ["sonnet", "opus"] },
  { cli: "gemini", vendor: "google", models: ["pro", "flash"] },
];

export function eligibleReviewers(provenance: Provenance, config: Config): EligibleReviewers {
  const { builtBy, reasons, earlier, proof } = provenance;
  if (config.review.reviewers.length === 0 && proof && reasons.length === 0) {
    const standIns = listStandIns(builtBy, config);
    return { all: standIns, deciding: standIns };
  }
  const critical = reasons.some((reason) => reason.critical);
  const isEarlier = (agent: Agent): number => Number(agent.name === earlier?.reviewer);
  const all = [...new Set(config.review.reviewers)]
    .flatMap((name) => config.agents[name] ?? [])
    .filter((agent) => !builtBy.some((author) => isAuthor(agent, author, config)))
    .filter((agent) => config.review.same_vendor || !sharesVendor(agent, builtBy))
    .sort((a, b) => isEarlier(b) - isEarlier(a));
  return { all, deciding: all.filter((agent) => !(critical && agent.advisory)) };
}

/** Who reviews this builder's changes where proof asks for it, if no reviewer is configured. */
export const listStandInsFor = ({ name, vendor, model }: Agent, config: Config): Agent[] =>
  config.review.reviewers.length === 0 ? listStandIns([{ agent: name, vendor, model }], config) : [];

/** For what proof asks, any other model of a built-in CLI will do: another vendor's first, then the middle tier's. */
function listStandIns(builtBy: Author[], config: Config): Agent[] {
  const { tiers, agents } = config;
  const named = [...new Set([...tiers.T2, ...tiers.T3, ...Object.values(agents)])].filter(({ cli }) =>
    BUILT_IN_CLIS.includes(cli),
  );
  const unnamed = MODEL_ALIASES.flatMap(({ cli, vendor, models }) => {
    const sibling = named.find((agent) => agent.cli === cli && agent.vendor === vendor);
    const others = models.filter((model) => !named.some((agent) => sameModel(agent.model, model)));
    return sibling
      ? others.map((model) => ({ ...sibling, name: `${sibling.name}:${model}`, model, price: undefined }))
      : [];
  });
  return [...named, ...unnamed]
    .filter((agent) => !builtBy.some((author) => isAuthor(agent, author, config)))
    .sort((a, b) => Number(sharesVendor(a, builtBy)) - Number(sharesVendor(b, builtBy)));
}

export const sharesVendor = (agent: Agent, builtBy: Author[]): boolean =>
  builtBy.some((author) => author.vendor === agent.vendor);

/** Says what to configure when no reviewer is eligible to decide. */
export function explainNoReviewer({ all }: EligibleReviewers, { builtBy }: Provenance, { review }: Config): string {
  const add = `under review.reviewers in ${CONFIG_FILE}`;
  if (review.reviewers.length === 0) return `No reviewer is configured. Name an agent ${add}.`;
  if (all.length > 0) {
    return `The change is in a critical zone, and only advisory reviewers may review it. Name one that is not ${add}.`;
  }
  if (review.same_vendor) return `Every reviewer is a model that built this change. Name another model ${add}.`;
  const vendors = [...new Set(builtBy.map((author) => author.vendor))];
  const unknown = vendors.includes("unknown") ? " Agents with no `vendor` count as one vendor." : "";
  return `No reviewer is independent of the builder's vendor (${vendors.join(", ")}). Name an agent of another vendor ${add}, or set review.same_vendor: true.${unknown}`;
}

function isAuthor(agent: Agent, author: Author, { agents }: Config): boolean {
  if (agent.name === author.agent || sameModel(agent.model, author.model)) return true;
  const builder = agents[author.agent];
  if (builder?.vendor !== agent.vendor) return false;
  if (agent.model || builder.model) return sameModel(agent.model, builder.model);
  return agent.cli === builder.cli && agent.command === builder.command;
}

/** An alias such as `sonnet` stands for whichever version the CLI reports. */
export function sameModel(a: string | undefined, b: string | undefined): boolean {
  if (!a || !b) return false;
  const words = (model: string): string[] => model.toLowerCase().split(/[^a-z\d.]+/);
  return a === b || words(a).includes(b.toLowerCase()) || words(b).includes(a.toLowerCase());
}

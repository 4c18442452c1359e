// What tokens cost: by the agent's `price`, or by the table that @pydantic/genai-prices bundles.
import { createRequire } from "node:module";
import type * as PriceTable from "@pydantic/genai-prices";
import type { Agent } from "../../config/config.ts";

export interface Tokens {
  model?: string;
  /** Without the cached ones. */
  input: number;
  /** The part of `input` that was written to the cache, for which some vendors charge more. */
  cacheWrites?: number;
  cached: number;
  output: number;
}

export interface Price {
  /** The model in the table whose price this is. */
  listedAs: string;
  /** The table lacks the model itself, and has another version of it. */
  isBorrowed: boolean;
  usdFor(tokens: Tokens): number;
}

const VENDORS = ["anthropic", "openai", "google"];
const VERSION = /\d+(?:[.-]\d+)*/;
const found = new Map<string, Price | undefined>();

// The table takes about as long to load as a whole command, and few commands need it.
const loadTable = (): typeof PriceTable => createRequire(import.meta.url)("@pydantic/genai-prices");

export function usdAtOwnPrice(price: Exclude<Agent["price"], string | undefined>, tokens: Tokens): number {
  const { input, cached = input, output } = price;
  return (tokens.input * input + tokens.cached * cached + tokens.output * output) / 1e6;
}

export function findPrice(model: string): Price | undefined {
  if (!found.has(model)) {
    // Gateways and Bedrock put the vendor first, as in `openai/gpt-5` and `us.anthropic.claude-opus-5-v1:0`.
    const bare = model.replace(/^(.*\/|([a-z-]+\.)+)/, "").replace(/(-v\d+:\d+|\[\w+\])$/, "");
    found.set(model, lookUp(model) ?? lookUp(bare) ?? borrowPrice(bare));
  }
  return found.get(model);
}

function lookUp(model: string): Price | undefined {
  const { calcPrice } = loadTable();
  const listedAs = calcPrice({}, model)?.model.id;
  const usdFor = ({ input, cacheWrites, cached, output }: Tokens): number => {
    const cache = { cache_read_tokens: cached, cache_write_tokens: cacheWrites ?? 0 };
    return calcPrice({ input_tokens: input + cached, ...cache, output_tokens: output }, model)?.total_price ?? 0;
  };
  return listedAs ? { listedAs, isBorrowed: false, usdFor } : undefined;
}

/**
 * A CLI's default model is often newer than the table, and a default setup must still run and be capped. So
 * `gpt-6.3-astra` is priced as the latest `gpt-<version>-astra` that the table has.
 */
function borrowPrice(model: string): Price | undefined {
  const familyOf = (name: string): string => name.replace(VERSION, "#");
  const versionOf = (name: string): string => VERSION.exec(name)?.[0] ?? "";
  const [latest] = VENDORS.flatMap((providerId) => loadTable().findProvider({ providerId })?.models ?? [])
    .map(({ id }) => id)
    .filter((id) => familyOf(id) === familyOf(model))
    .sort((one, other) => versionOf(other).localeCompare(versionOf(one), "en", { numeric: true }));
  const price = latest ? lookUp(latest) : undefined;
  return price && { ...price, isBorrowed: true };
}

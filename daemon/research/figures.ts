import type { Classification } from "../../ledger/events/research.ts";

export const figure = (value: number): string => String(Number(value.toPrecision(4)));

export const intervalText = ({ low, high, level }: NonNullable<Classification["interval"]>): string =>
  `${Number((level * 100).toPrecision(10))}% interval ${figure(low)} to ${figure(high)}`;

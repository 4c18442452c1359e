// The package has types, but its `exports` do not lead to them.
declare module "cephes" {
  export const compiled: Promise<void>;
  /** The quantile of the standard normal distribution. */
  export function ndtri(p: number): number;
  /** The regularised incomplete beta function. */
  export function incbet(a: number, b: number, x: number): number;
}

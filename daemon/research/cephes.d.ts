// The package has types, but its `exports` do not lead to them.
declare module "cephes" {
  /** The quantile of the standard normal distribution. */
  export function ndtri(p: number): number;
  /** The inverse of the regularised incomplete beta function. */
  export function incbi(a: number, b: number, p: number): number;
}

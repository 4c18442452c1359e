// The package has types, but its `exports` do not lead to them.
declare module "cephes" {
  /** The quantile of the standard normal distribution. */
  export function ndtri(p: number): number;
  /** The quantile of Student's t distribution, for a whole number of degrees of freedom. */
  export function stdtri(df: number, p: number): number;
}

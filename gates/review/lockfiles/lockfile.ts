import type { Fields } from "./syntax.ts";

/** One place where a lockfile pins a package. The same version may be pinned in several. */
export interface Entry {
  name: string;
  version: string;
  /** All else that the lockfile says of it, in as many tables as the format uses. */
  tables: Fields[];
}

/** What every format is read into. Whatever is not in an entry is in `rest`. */
export interface Lockfile {
  entries: Entry[];
  rest: Fields;
}

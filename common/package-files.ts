import { fileURLToPath } from "node:url";

/** A file of the installed package. This module and its bundle both lie one folder below the package's top. */
export const packageFile = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));

export const PROGRAM = packageFile("dist/nightmill.mjs");

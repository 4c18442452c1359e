import { fileURLToPath } from "node:url";

/** The path of a file in the installed package. This module and its bundle are both one folder below the root. */
export const packageFile = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));

export const PROGRAM = packageFile("dist/nightmill.mjs");

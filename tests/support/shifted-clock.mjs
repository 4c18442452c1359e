// Loaded into the CLI with `--import`. Its clock is off by the milliseconds in the file that CLOCK_SHIFT_FILE names.
import { readFileSync } from "node:fs";

const realNow = Date.now;
Date.now = () => realNow() + Number(readFileSync(process.env.CLOCK_SHIFT_FILE, "utf8"));

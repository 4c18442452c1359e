import { execFileSync } from "node:child_process";

/** The live processes whose command line or environment mentions a text, such as a test's own folder. */
export function processesWith(text) {
  const listing = execFileSync(
    "ps",
    [process.platform === "linux" ? "axwwe" : "-axwwE", "-o", "pid=,state=,command="],
    { encoding: "utf8", maxBuffer: 2 ** 26 },
  );
  return listing.split("\n").filter((line) => line.includes(text) && !/^\s*\d+ Z/.test(line));
}

import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually, linesFor, night } from "../../support/night.ts";
import { git } from "../../support/scratch.ts";

const backlog = linesFor("a");
const scripted = { command: "$MARKS/builder.sh", vendor: "acme" };

test.each([
  [
    "no agent can build",
    { config: { agents: { gone: { command: "no-such-agent" } } } },
    () => {},
    /no-such-agent was not found/,
  ],
  [
    "a push is refused",
    {},
    (site) => git(site.checkout, "config", "remote.origin.pushurl", join(site.root, "none")),
    /would refuse a push/,
  ],
  [
    "the remote cannot be read",
    {},
    (site) => git(site.checkout, "remote", "set-url", "origin", join(site.root, "none")),
    /cannot be read/,
  ],
  ["the local branch is checked out", { remote: false, config: { branch: "main" } }, () => {}, /main is checked out/],
])("start refuses when %s", async (_, options, breakSetup, expected) => {
  const site = night({ backlog, ...options });
  breakSetup(site);
  const { code, stderr } = await site.cli("start");
  expect([code, (await site.cli("stop", "--now")).stdout]).toEqual([1, "The daemon is not running.\n"]);
  expect(stderr).toMatch(expected);
});

test("start warns of a bad line and a missing fallback agent, and still starts", async () => {
  const agents = { gone: { command: "no-such-agent" }, scripted };
  const site = night({
    backlog: linesFor("a", "b after:nothing"),
    config: { agents, tiers: { T2: ["scripted", "gone"] } },
  });
  try {
    const { code, stderr } = await site.cli("start");
    expect(code).toBe(0);
    expect(stderr).toMatch(/no-such-agent was not found.*BACKLOG.md:2/s);
    await eventually(() => site.landed().includes("a"));
  } finally {
    await site.cli("stop", "--now");
  }
});

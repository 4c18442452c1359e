import { expect, test } from "vitest";
import { hasSandbox } from "../../lanes/sandbox/available.ts";
import { awaitMark, eventually, night } from "../../support/night.ts";
import { git } from "../../support/scratch.ts";
import { doctor } from "../support/commands.ts";

const EDIT = `grep -oE 'trial-[0-9]+' "$PROMPT" > nightmill-trial.md`;
const FOLLOW = `${EDIT}; eval "$(sed -n 's/.*Run in your shell: //p' "$PROMPT")"`;
const scripted = { command: "$MARKS/builder.sh", vendor: "acme" };
const reviewerSaying = (answer) => ({ command: `echo '${answer}'`, vendor: "other" });

function nightWith({ builder = FOLLOW, answer = '{"findings":[]}', config = {}, ...more } = {}) {
  const agents = { scripted, second: reviewerSaying(answer) };
  const settings = { agents, review: { reviewers: ["second"] }, ...config };
  return night({ builders: { "*": builder }, config: settings, ...more });
}

async function suggestionOfStart(site) {
  const { code, stderr } = await site.cli("start");
  await site.cli("stop", "--now");
  expect(code).toBe(0);
  return /^warning +live +(.*?)Fix: Run `nightmill doctor --live`/ms.exec(stderr)?.[1] ?? "";
}

test.skipIf(!hasSandbox)(
  "tries each agent in the sandbox, says first what it may spend, and lands nothing",
  async () => {
    const builder = `[ ! -e "$MARKS/../checkout/README.md" ] || exit 9; ${FOLLOW}`;
    const site = nightWith({ builder, config: { sandbox: { writable: ["$MARKS"] } } });
    const before = git(site.remote, "for-each-ref");
    const { code, stdout, stderr } = await site.cli("doctor", "--live");
    expect(stderr).toMatch(
      /^Making 2 real calls: scripted as builder, second as reviewer\.\n.*\$1\.00.*\$2\.00 in all/,
    );
    expect(stdout).toMatch(/ok +live +scripted as builder edited a file, ran a command and reached `nightmill check`/);
    expect(stdout).toMatch(/ok +live +second as reviewer gave a valid verdict\n.*cost unknown/);
    expect([code, site.calls().length, git(site.remote, "for-each-ref"), await site.tasks()]).toEqual([
      0,
      1,
      before,
      {},
    ]);
  },
);

test.each([
  [
    "echo 'I have no tools'",
    /did not edit a file, or run a command, or reach `nightmill check`. It said: I have no tools/,
  ],
  [EDIT, /did not run a command, or reach/],
  [`${EDIT}; git rev-parse HEAD >> nightmill-trial.md`, /did not reach `nightmill check`/],
  [`${FOLLOW}; exit 3`, /exited with 3/],
])("a builder that runs %j fails, and the reviewer is still tried", async (builder, expected) => {
  const { code, checks } = await doctor(nightWith({ builder }), "--quick", "--live");
  const results = checks.filter(({ topic }) => topic === "live");
  expect([code, results]).toMatchObject([
    1,
    [{ status: "problem", detail: expect.stringMatching(expected) }, { status: "ok" }],
  ]);
});

test.each(["Looks fine to me", '{"findings":"none"}'])("a reviewer that says %s fails", async (answer) => {
  const { code, about } = await doctor(nightWith({ answer }), "--quick", "--live");
  expect([code, about("live")]).toEqual([1, expect.stringContaining(`not a valid verdict. It said: ${answer}`)]);
});

test("a project that has git ignore the trial's file does not fail the builder", async () => {
  const site = nightWith({ files: { ".gitignore": "/nightmill-*\n" } });
  expect((await doctor(site, "--quick", "--live")).about("live")).toMatch(/^ok: scripted/);
});

test("a running daemon makes the calls, but none with settings that it has not loaded", async () => {
  const site = nightWith();
  await site.daemon();
  expect((await doctor(site, "--quick", "--live")).code).toBe(0);
  site.setConfig({ agents: { scripted: { ...scripted, model: "larger" } } });
  expect((await doctor(site, "--quick", "--live")).about("live")).toMatch(/^problem: .*nightmill reload/);
  expect([site.calls().length, site.events("errand.started")]).toEqual([1, []]);
});

test("no agent is called after Ctrl-C, after a red gate, or while it is out of quota", async () => {
  const site = nightWith({ builder: awaitMark("never") });
  const { child, ended } = site.spawn("doctor", "--quick", "--live");
  await eventually(() => site.calls().length > 0);
  child.kill("SIGINT");
  expect((await ended).stdout).toContain("scripted as builder was interrupted");
  expect(site.events("review.called")).toMatchObject([{ agent: "scripted", outcome: { kind: "stopped" } }]);

  site.setBuilders({ "*": "exit 75" });
  site.setConfig({ gates: { test: "false" } });
  expect((await doctor(site, "--live")).about("live")).toMatch(/^warning: Not run/);
  expect((await doctor(site, "--quick", "--live")).about("live")).toMatch(/^problem: .*out of quota/);
  expect((await doctor(site, "--quick", "--live")).about("live")).toMatch(/^warning: .*not called: .*out of quota/);
  expect(site.calls()).toHaveLength(2);
});

test("start suggests it until an agent has passed, and again when its program or its settings change", async () => {
  const site = nightWith({ builder: "true" });
  expect(await suggestionOfStart(site)).toMatch(/scripted as builder has never.*second as reviewer has never/s);
  await doctor(site, "--quick", "--live");
  expect((await suggestionOfStart(site)).trim()).toBe("scripted as builder failed its last trial");
  site.setBuilders({ "*": FOLLOW });
  await doctor(site, "--quick", "--live");
  expect(await suggestionOfStart(site)).toBe("");
  site.setBuilders({ "*": `${FOLLOW} # upgraded` });
  site.setConfig({ agents: { scripted, second: reviewerSaying("{}") }, review: { reviewers: ["second"] } });
  expect(await suggestionOfStart(site)).toMatch(
    /scripted as builder has a new version.*second as reviewer has new settings/s,
  );
});

test("it announces no more than is left of the day's dollars", async () => {
  const site = nightWith({ config: { budget: { usd_per_day: 0.1 } } });
  expect((await site.cli("doctor", "--quick", "--live")).stderr).toMatch(/or at \$0\.10 .*: \$0\.10 in all/);
});

import { describe, expect, onTestFinished, test } from "vitest";
import { log, setLogger } from "../../../common/log.ts";
import { shadowReview } from "../../../gates/review/shadow.ts";
import { blocker, CLEAN, refutes, setUpReview, upholds } from "./scripted-reviewers.ts";

const RESET = "2031-01-01T00:00:00Z";
const OUT_OF_QUOTA = { exit: 75, say: { resetsAt: RESET } };
const critical = { reasons: [{ kind: "zone", path: "pay.js", message: "in a zone", critical: true }] };

describe("a review without a verdict never approves", () => {
  test("a reviewer out of quota is waited for, and not called meanwhile", async () => {
    const { review, calls } = await setUpReview({ reviewers: { a: { finder: OUT_OF_QUOTA } } });
    expect(await review()).toMatchObject({ kind: "wait", until: Date.parse(RESET) });
    expect(await review()).toMatchObject({ kind: "wait" });
    expect(calls.map((call) => call.answered)).toEqual([false, false]);
  });

  test.each([
    ["prose", "Looks good to me!", "no JSON"],
    ["silence", "", "no JSON"],
    ["another shape", { approved: true }, "findings"],
    ["an unknown severity", { findings: [{ ...blocker("x"), severity: "high" }] }, "findings.0.severity"],
    ["a clean answer from a crash", { exit: 1, say: CLEAN }, "exit"],
    ["a clean answer quoted in prose", 'The diff says\n{"findings": []}\nbut I cannot tell.', "no JSON"],
  ])("%s", async (_, finder, reason) => {
    const { review } = await setUpReview({ reviewers: { a: { finder } } });
    expect(await review()).toEqual({ kind: "no-verdict", reason: expect.stringContaining(reason) });
  });

  test("if one of two finders fails, the other cannot approve but can block", async () => {
    const half = await setUpReview({
      reviewers: { a: { finder: ({ callNumber }) => (callNumber === 1 ? { findings: [] } : "?") } },
    });
    expect((await half.review()).kind).toBe("no-verdict");
    const finder = ({ callNumber }) =>
      callNumber === 1 ? { findings: [{ severity: "blocker", file: "a", claim: "x" }] } : "?";
    expect((await (await setUpReview({ reviewers: { a: { finder } } })).review()).kind).toBe("blocked");
  });

  test("an expired login needs the owner, so it is not waited for", async () => {
    const { review } = await setUpReview({ reviewers: { a: { finder: CLEAN } } });
    const waitFor = () => ({ until: 1, reason: "Log in", needsOwner: true });
    expect(await review({}, { waitFor })).toEqual({ kind: "no-verdict", reason: expect.stringContaining("a: Log in") });
  });

  test("a hung reviewer is killed at the timeout, and an aborted review is reported as stopped", async () => {
    const reviewers = { a: { finder: () => new Promise(() => setInterval(() => {}, 1000)) } };
    const { review } = await setUpReview({ reviewers, review: { timeout: "300ms" } });
    expect((await review()).kind).toBe("no-verdict");
    expect(await review({}, { signal: AbortSignal.timeout(50) })).toEqual({ kind: "stopped" });
  });
});

describe("who reviews", () => {
  test("fails over in order, skipping the builder's vendor", async () => {
    const reviewers = {
      a: { finder: OUT_OF_QUOTA },
      kin: { finder: CLEAN },
      b: { finder: "Fine" },
      c: { finder: CLEAN },
    };
    const { review, calls } = await setUpReview({
      reviewers,
      agents: { kin: { vendor: "acme" } },
      review: { finders: 1 },
    });
    expect(await review()).toMatchObject({ kind: "approved", reviewer: "c", sameVendor: false });
    expect(calls.map(({ agent, answered }) => [agent, answered])).toEqual([
      ["a", false],
      ["b", false],
      ["c", true],
    ]);
  });

  test("the vendors of all builders are excluded, and the reason says what to configure", async () => {
    const { review, calls } = await setUpReview({ reviewers: { a: { finder: CLEAN } } });
    const builtBy = [
      { agent: "builder", vendor: "acme" },
      { agent: "gone", vendor: "a" },
    ];
    expect((await review({ builtBy })).reason).toMatch(/\(acme, a\).*review\.reviewers.*same_vendor/);
    expect(calls).toEqual([]);
    expect((await (await setUpReview({ reviewers: {} })).review()).reason).toContain("No reviewer is configured");
  });

  test("same_vendor admits another model, never the builder's under another name", async () => {
    const { review } = await setUpReview({
      reviewers: { twin: { finder: CLEAN }, other: { finder: CLEAN } },
      agents: {
        builder: { model: "big-4-1" },
        twin: { vendor: "acme", model: "big" },
        other: { vendor: "acme", model: "small" },
      },
      review: { same_vendor: true },
    });
    expect(await review()).toMatchObject({ kind: "approved", reviewer: "other", sameVendor: true });
  });

  test("in a critical zone an advisory reviewer neither approves alone nor refutes", async () => {
    const weak = { finder: CLEAN, skeptic: refutes };
    const agents = { weak: { advisory: true } };
    const alone = await setUpReview({ reviewers: { weak }, agents });
    expect((await alone.review(critical)).reason).toContain("critical");
    expect((await alone.review()).kind).toBe("approved");
    const away = await setUpReview({ reviewers: { weak, strong: { finder: OUT_OF_QUOTA } }, agents });
    expect((await away.review(critical)).kind).toBe("wait");
    const strong = { finder: { findings: [blocker("Wrong")] }, skeptic: upholds };
    const both = await setUpReview({ reviewers: { weak, strong }, agents });
    expect(await both.review(critical)).toMatchObject({ kind: "blocked", reviewer: "strong" });
  });
});

describe("findings stay open until answered", () => {
  const open = [1, 2, 3, 4, 5].map((n) => ({
    id: `B${n}`,
    file: "pay.js",
    claim: `Defect ${n}`,
    finders: ["strong#1"],
  }));
  const earlier = { reviewer: "strong", open };
  const ids = ({ blockers }) => blockers.map(({ id }) => id);

  test("a lenient reviewer that finds nothing closes no open blocker", async () => {
    const { review } = await setUpReview({ reviewers: { strong: { finder: "?" }, lenient: { finder: CLEAN } } });
    expect(await review({ earlier })).toMatchObject({ kind: "blocked", blockers: open });
  });

  test("the original finder rechecks each, even with no skeptics; unanswered ones stay open, and ids continue", async () => {
    const verdicts = [
      ["B1", true],
      ["B2", false],
      ["B3", true],
      ["B3", false],
      ["B5", true],
      ["B9", true],
    ];
    const skeptic = { verdicts: verdicts.map(([id, refuted]) => ({ id, refuted, reason: "Traced" })) };
    const { review, calls } = await setUpReview({
      reviewers: { lenient: { finder: { findings: [blocker("New")] }, skeptic: refutes }, strong: { skeptic } },
      review: { skeptics: 0 },
    });
    expect(ids(await review({ earlier: { reviewer: "lenient", open } }))).toEqual(["B2", "B3", "B4", "B6"]);
    expect(calls.filter(({ role }) => role === "recheck")).toMatchObject([
      { agent: "strong", blockers: 3, overturned: 0 },
    ]);
  });

  test("a fix is approved by the same reviewer", async () => {
    const { review } = await setUpReview({ reviewers: { first: {}, strong: { finder: CLEAN, skeptic: refutes } } });
    expect(await review({ earlier })).toMatchObject({ kind: "approved", reviewer: "strong" });
  });

  test("running out of quota before the recheck means a wait, which costs the builder no attempt", async () => {
    const { review } = await setUpReview({ reviewers: { strong: { finder: CLEAN, skeptic: OUT_OF_QUOTA } } });
    expect((await review({ earlier })).kind).toBe("wait");
  });

  test("a blocker that is found again keeps its id, and gets no second chance with a skeptic", async () => {
    const synthesis = ({ claims }) => ({ groups: [{ ids: claims.map(({ id }) => id) }] });
    const strong = { finder: { findings: [blocker("Again")] }, skeptic: upholds, synthesis };
    const { review, asked } = await setUpReview({ reviewers: { strong } });
    const outcome = await review({ earlier });
    expect(ids(outcome)).toEqual(ids({ blockers: open }));
    expect(outcome.blockers[0].claim).toContain("Again");
    expect(asked("skeptic")).toHaveLength(1);
  });
});

test("a shadow review is marked, and compared only when it is a second verdict", async () => {
  const reviewers = { a: { finder: CLEAN }, ref: { finder: { findings: [blocker("Missed")] }, skeptic: upholds } };
  const { review, request, context, calls } = await setUpReview({ reviewers, review: { shadow: { reviewer: "ref" } } });
  const outcome = await review();
  expect(await shadowReview(request, context, outcome)).toEqual({ agent: "ref", agreed: false, blockers: 1 });
  expect(await shadowReview(request, context, { ...outcome, reviewer: "ref" })).toBeUndefined();
  expect(await shadowReview(request, context, { kind: "no-verdict", reason: "" })).toBeUndefined();
  expect(calls.map(({ shadow }) => shadow)).toEqual([undefined, undefined, true, true, true]);
});

test("the log explains each unusable answer, the failover and the outcome, and quotes nothing", async () => {
  const lines = [];
  const write = (fields, msg) => lines.push({ ...fields, msg });
  const original = log;
  setLogger({ debug: write, info: write, warn: write, error: write });
  onTestFinished(() => setLogger(original));
  const echoesPrompt = ({ prompt }) => {
    console.error(prompt);
    return { exit: 1 };
  };
  const reviewers = { a: { finder: echoesPrompt }, b: { finder: "Fine" }, c: { finder: CLEAN } };
  await (await setUpReview({ reviewers, review: { finders: 1 } })).review();
  expect(lines.filter(({ msg }) => msg.startsWith("review"))).toMatchObject([
    { task: "pct", msg: "reviewer gave no usable answer", agent: "a", stage: "finder", reason: "failed" },
    { task: "pct", msg: "review failed over to the next reviewer", agent: "b", skipped: ["a"] },
    { task: "pct", msg: "reviewer gave no usable answer", agent: "b", reason: "answered with no JSON object" },
    { task: "pct", msg: "review failed over to the next reviewer", agent: "c", skipped: ["a", "b"] },
    { task: "pct", msg: "review round ended", outcome: "approved", reviewer: "c", blockers: 0 },
  ]);
  expect(JSON.stringify(lines)).not.toMatch(/raw \/ 100|Read percentages/);
});

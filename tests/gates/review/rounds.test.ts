import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { SUPPRESSION } from "../../../gates/contract/exemptions/suppressions.ts";
import { readCheckout } from "../../../lanes/git/checkout.ts";
import { Clone } from "../../../lanes/git/clone.ts";
import { commitFiles, git } from "../../support/scratch.ts";
import { blocker, lines, refutes, setUpReview, upholds } from "./scripted-reviewers.ts";

/** A file of 1,000 lines, some of them replaced. */
const source = (name, edits = {}) => lines(1000, (n) => edits[n] ?? `${name}(${n}, "unchanged");`);
const BEFORE = { "a.js": source("a"), "b.js": source("b") };
const FIRST = { "a.js": source("a", { 100: "early();", 500: "bug();" }), "b.js": source("b", { 100: "other();" }) };
const FIXED = { ...FIRST, "a.js": source("a", { 100: "early();", 500: "fixed();" }) };

const findsBug = ({ prompt }) => ({
  findings: prompt.includes("+bug();") ? [{ severity: "blocker", file: "a.js", line: 500, claim: "It is wrong" }] : [],
});
const seesFix = ({ prompt, claims }) => ({
  verdicts: claims.map(({ id }) => ({ id, refuted: prompt.includes("+fixed();"), reason: "" })),
});
const CAREFUL = { finder: findsBug, skeptic: seesFix };

/** `round` reviews the files, written on the base with what has `landed` on it, after the verdict before. */
async function setUpRounds(reviewers = { a: CAREFUL }, options = {}) {
  const made = await setUpReview({ reviewers, before: BEFORE, ...options });
  const { checkout } = made;
  const clone = await Clone.open(join(checkout, ".git"), await readCheckout(checkout));
  onTestFinished(() => clone.objects.close());
  let { base } = made;
  let { earlier } = made.request;
  async function round(files, { landed, context, ...more } = {}) {
    git(checkout, "switch", "--detach", base);
    if (landed) base = commitFiles(checkout, landed);
    const commit = commitFiles(checkout, files);
    const known = new Set(made.asked().map(({ cwd }) => cwd));
    const replay = (work, onto) => clone.replay(work, onto);
    const outcome = await made.review({ base, commit, earlier, replay, ...more }, context);
    if (outcome.reviewer) earlier = { reviewer: outcome.reviewer, open: outcome.blockers, reading: outcome.reading };
    const calls = made.asked().filter(({ cwd }) => !known.has(cwd));
    const promptsOf = (role) => calls.flatMap((call) => (call.role === role ? call.prompt : []));
    return { ...outcome, calls, finders: promptsOf("finder"), skeptics: promptsOf("skeptic") };
  }
  return { ...made, round };
}

describe("a later round", () => {
  test("gets the edits and the open blockers, and nothing that has landed meanwhile", async () => {
    const { round } = await setUpRounds();
    expect((await round(FIRST)).kind).toBe("blocked");
    const top = lines(200, () => "landed();");
    const second = await round({ ...FIXED, "a.js": top + FIXED["a.js"] }, { landed: { "a.js": top + BEFORE["a.js"] } });
    expect([second.kind, second.finders.length]).toEqual(["approved", 2]);
    for (const prompt of second.finders) {
      expect(prompt).toContain("\n-bug();\n700 +fixed();");
      expect(prompt).toContain("> a.js:500: It is wrong");
      expect(prompt).not.toMatch(/early\(|other\(|landed\(/);
    }
    // The blocker's line has moved down by 200.
    expect(second.skeptics[0]).toContain("755  a(555,");
    expect(second.skeptics[0]).not.toContain("a(300,");
  });

  test("shows work that was dropped, and a file that is new to the change in full", async () => {
    const { round } = await setUpRounds(undefined, { before: { ...BEFORE, "c.js": source("c") } });
    await round(FIRST);
    const { finders } = await round({ "a.js": FIXED["a.js"], "c.js": source("c", { 1: "more();" }) });
    expect(finders[0]).toMatch(/"b.js" \(modified; it is now as it was before the change\).*\n-other\(\);/s);
    expect(finders[0]).toContain("c(1000,");
  });

  test("after an approval and a conflict, shows the whole change of the conflicted file alone", async () => {
    const { round } = await setUpRounds();
    expect((await round(FIXED)).kind).toBe("approved");
    const landed = { "a.js": source("a", { 500: "theirs();" }) };
    const { kind, finders } = await round(FIXED, { landed });
    expect(kind).toBe("approved");
    expect(finders[0]).toMatch(/\+early\(\);.*\n-theirs\(\);\n500 \+fixed\(\);/s);
    expect(finders[0]).not.toMatch(/other\(|<<<<|a\(300,/);
  });

  test("shows a file again that was renamed meanwhile", async () => {
    const { round } = await setUpRounds();
    await round(FIXED);
    const landed = { "b.js": null, "zone/b.js": BEFORE["b.js"] };
    const { finders } = await round({ "a.js": FIXED["a.js"], "zone/b.js": FIXED["b.js"] }, { landed });
    expect(finders[0]).toContain("+other();");
  });

  test("blanks the comments of earlier rounds too, and shows code that has come out of a comment", async () => {
    const { round } = await setUpRounds(undefined, { review: { finders: 1 } });
    const hidden = `${lines(50, () => "pad();")}steal();\n${lines(50, () => "pad();")}`;
    await round({ "c.js": `// audited\n// audited twice\n/*\n${hidden}*/\n` });
    const { finders } = await round({ "c.js": `// audited\n${hidden}` });
    expect(finders[0]).toContain("+steal();");
    expect(finders[0]).not.toContain("audited");
  });

  test("after a round with no verdict, starts from the last verdict", async () => {
    const { round } = await setUpRounds();
    await round(FIRST);
    const sly = { ...FIRST, "b.js": source("b", { 100: "other();", 900: "sly();" }) };
    const waitFor = () => ({ until: 1, reason: "Out of quota", needsOwner: false });
    expect((await round(sly, { context: { waitFor } })).kind).toBe("wait");
    const { finders } = await round({ ...sly, "a.js": FIXED["a.js"] });
    expect(finders[0]).toContain("+sly();");
    expect(finders[0]).not.toContain("early(");
  });

  test("gives the whole change to a reviewer that takes over", async () => {
    const tires = ({ prompt }) =>
      prompt.includes("+bug();") ? { findings: [{ severity: "blocker", file: "a.js", claim: "Wrong" }] } : "?";
    const { round } = await setUpRounds(
      { a: { finder: tires, skeptic: seesFix }, b: CAREFUL },
      { review: { finders: 1 } },
    );
    await round(FIRST);
    const { kind, reviewer, calls } = await round(FIXED);
    expect([kind, reviewer]).toEqual(["approved", "b"]);
    const finders = calls.filter(({ role }) => role === "finder");
    expect(finders.map(({ name, prompt }) => [name, prompt.includes("+other();")])).toEqual([
      ["a", false],
      ["b", true],
    ]);
  });

  test("reads everything if a finder did not answer the round before", async () => {
    const finder = ({ callNumber }) =>
      callNumber === 1 ? "?" : { findings: [{ severity: "blocker", file: "a.js", claim: "Wrong" }] };
    const { round } = await setUpRounds({ a: { finder, skeptic: upholds } });
    expect(await round(FIRST)).toMatchObject({ kind: "blocked", reading: undefined });
    expect((await round(FIXED)).finders[0]).toContain("+other();");
  });

  const proof = { provenBy: [], broken: ["old test"], missing: [], doubts: [], hasComparedGates: true };
  test.each([
    ["the task was reworded", {}, ({ request }) => ({ task: { ...request.task, details: "Else" } })],
    ["the round before was a short review", { isBrief: true }, () => ({})],
    ["a short review blocked it", { isBrief: true }, () => ({ isBrief: true })],
    ["it now changes tested behaviour", {}, () => ({ proof })],
    ["its reviewer has built on it since", {}, () => ({ builtBy: [{ agent: "a", vendor: "a" }] })],
    [
      "its reviewer is another model now",
      {},
      ({ config }) => ({
        context: { config: { ...config, agents: { ...config.agents, a: { ...config.agents.a, model: "new" } } } },
      }),
    ],
  ])("reads everything if %s", async (_, first, second) => {
    const made = await setUpRounds({ a: CAREFUL, b: CAREFUL }, { review: { finders: 1 } });
    expect((await made.round(FIRST, first)).kind).toBe("blocked");
    expect((await made.round(FIXED, second(made))).finders[0]).toContain("+other();");
  });

  test("gives a blocker that has outlived a recheck the whole change", async () => {
    const { round } = await setUpRounds({ a: { finder: findsBug, skeptic: upholds } });
    await round(FIRST);
    expect((await round(FIXED)).skeptics[0]).not.toContain("b(900,");
    expect((await round(FIXED)).skeptics[0]).toContain("b(900,");
  });
});

describe("a change that is reviewed only for a suppression", () => {
  const comment = "// biome-ignore lint/suspicious/noExplicitAny: it-is-audited";
  const files = { ...FIXED, "a.js": source("a", { 100: "early();", 499: comment, 500: "fixed();" }) };
  const reason = { kind: "exemption", path: "a.js", line: 499, message: SUPPRESSION, critical: false };
  const reasons = [reason];

  test("gets one finder, the code around it and the rule's name, and the other diffs unless it is proven", async () => {
    const unproven = await (await setUpRounds()).round(files, { reasons });
    const proven = await (await setUpRounds()).round(files, { reasons, isProven: true });
    for (const { finders } of [unproven, proven]) {
      expect(finders).toHaveLength(1);
      expect(finders[0]).toMatch(/\(biome-ignore lint\/suspicious\/noExplicitAny:\).*\+early\(\);.*a\(475,/s);
      expect(finders[0]).not.toMatch(/audited|a\(400,|b\(110,/);
    }
    expect(unproven.finders[0]).toContain("+other();");
    expect(proven.finders[0]).toContain('"b.js" (not shown)');
  });

  test("shows every diff if the suppression can reach other files", async () => {
    const more = { reasons: [{ ...reason, path: "lib.rs", line: 1 }], isProven: true };
    const { finders } = await (await setUpRounds()).round({ ...FIXED, "lib.rs": "#![allow(unused)]\n" }, more);
    expect(finders[0]).toContain("+other();");
  });

  test.each([
    ["in a critical zone", [{ ...reason, critical: true }]],
    ["with a zone beside it", [reason, { ...reason, kind: "zone", message: "is in a zone" }]],
    ["with another exemption", [reason, { ...reason, message: "skips a test" }]],
  ])("gets a full review %s, also after a narrow one", async (_, more) => {
    const { round } = await setUpRounds();
    await round(files, { reasons });
    const { finders } = await round(files, { reasons: more });
    expect(finders.map((prompt) => prompt.includes("b(900,"))).toEqual([true, true]);
  });

  test("shows the whole change of a file that was left out, once it matters", async () => {
    const { round } = await setUpRounds();
    await round(files, { reasons, isProven: true });
    const edited = { ...files, "b.js": source("b", { 100: "other();", 900: "late();" }) };
    expect((await round(edited, { reasons, isProven: true })).finders[0]).toMatch(/\+other\(\);.*\+late\(\);/s);
  });

  test("keeps its one finder when the suppression is taken out", async () => {
    const { round } = await setUpRounds();
    await round({ ...files, "a.js": files["a.js"].replace("fixed", "bug") }, { reasons });
    expect(await round(FIXED)).toMatchObject({ kind: "approved", finders: [expect.not.stringContaining("other(")] });
  });
});

describe("a skeptic", () => {
  const skepticOf = async (finding, files = FIRST) => {
    const { round } = await setUpRounds({ a: { finder: { findings: [finding] }, skeptic: refutes } });
    return (await round(files)).skeptics.join();
  };

  test("gets the code around its claim and what the claim cites, and the other diffs that are small", async () => {
    const prompt = await skepticOf(blocker("It clashes with b.js:800", "a.js", 500), { ...FIRST, "c.js": source("c") });
    for (const text of ["a(450,", "b(790,", "+early();", "+other();", '"c.js" (not shown)'])
      expect(prompt).toContain(text);
    expect(prompt).not.toMatch(/a\(300,|b\(300,|c\(1,/);
  });

  test.each([
    ["no line", { ...blocker("Wrong", "a.js"), line: undefined }],
    ["a line past the end", blocker("Wrong", "a.js", 5000)],
    ["a file outside the change", blocker("Wrong", "z.js")],
  ])("gets all that the finder got if its claim has %s", async (_, finding) => {
    expect(await skepticOf(finding)).toMatch(/a\(300,.*b\(900,/s);
  });
});

import { expect, test } from "vitest";
import { answer, step } from "../../daemon/split/support.ts";
import { linesFor, night } from "../../support/night.ts";

const PLAN = answer({
  steps: [step("korb", { title: "Warenkorb anlegen", scope: ["tsconfig.json"] }), step("kasse", { after: ["korb"] })],
});

test("a document becomes proposed lines in order, which one approve lets through", async () => {
  const site = night({ files: { "docs/laden.md": "\uFEFF# Laden\r\n1. Warenkorb\r\n" }, builders: { _plan: PLAN } });
  const { code, stdout, stderr } = await site.cli("plan", "docs/laden.md");
  expect([code, stderr]).toEqual([0, expect.stringContaining("Asking scripted to plan it")]);
  expect(stdout).toContain("nightmill approve laden\n");
  expect(site.prompts("_plan")[0]).toContain("1. Warenkorb");
  expect(site.read("BACKLOG.md")).toBe(
    "- [ ] Warenkorb anlegen id:laden.korb #proposed\n- [ ] Build kasse id:laden.kasse after:laden.korb #proposed\n",
  );
  const once = site.read("BACKLOG.md");
  expect((await site.cli("plan", "docs/laden.md")).stdout).toContain("In the backlog already: Warenkorb anlegen");
  expect(site.read("BACKLOG.md")).toBe(once);
  await site.run();
  expect(site.landed()).toEqual([]);
  expect((await site.cli("approve", "laden")).stdout).toContain("Approved 2 lines");
  await site.run();
  expect(site.landed()).toEqual(["laden.korb", "laden.kasse"]);
});

test("a running daemon plans a goal too, into the parking lot if the backlog cannot take it", async () => {
  const site = night({ backlog: "```\nnever closed\n", builders: { _plan: PLAN } });
  await site.daemon();
  expect(await site.json("plan", "添加", "购物车")).toMatchObject({ name: "添加-购物车", file: "PARKING.md" });
  expect(site.read("BACKLOG.md")).toBe("```\nnever closed\n");
  expect((await site.cli("approve", "添加-购物车")).code).toBe(0);
  expect(site.events("review.called")).toMatchObject([{ role: "planner" }]);
});

test("a plan that is refused three times adds nothing", async () => {
  const site = night({ builders: { _plan: answer({ steps: [step("a", { after: ["a"] })] }) } });
  expect(await site.cli("plan", "Add a shop")).toMatchObject({ code: 1, stderr: expect.stringContaining("circular") });
  expect([site.calls().length, site.read("BACKLOG.md")]).toEqual([3, ""]);
});

test("a mistyped path, a document past the limit and an empty backlog cost no call", async () => {
  const site = night({ files: { "long.md": "word ".repeat(30_000) } });
  expect(await site.cli("plan", "docs/prd.md")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("not exist"),
  });
  expect(await site.cli("plan", "long.md")).toMatchObject({ code: 2, stderr: expect.stringContaining("100,000") });
  expect(await site.json("plan")).toEqual({ read: 0, findings: [], calls: [] });
  expect(site.calls()).toEqual([]);
});

test("alone, it says in one call which lines need the owner, and changes nothing", async () => {
  const found = (id, verdict) => ({ id, verdict, reason: "Which one?" });
  const findings = [found("b", "unclear"), found("invented", "done"), found("c", "too-big")];
  const backlog = linesFor("a", "b", "c #plan", "d run: true");
  const site = night({ backlog, builders: { _plan: answer({ findings }) } });
  expect(await site.json("plan")).toMatchObject({ read: 3, findings: [{ id: "b", verdict: "unclear", line: 2 }] });
  expect(site.prompts("_plan")).toEqual([expect.stringMatching(/README.md.*- Start.*id a: Do a/s)]);
  expect((await site.cli("plan")).stdout).toContain("BACKLOG.md:2: Do b\n  It is unclear: Which one?");
  expect(site.read("BACKLOG.md")).toBe(backlog);
});

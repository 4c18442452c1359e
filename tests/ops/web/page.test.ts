import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { CHROMIUM, launchChromium } from "../../support/chromium.ts";
import { awaitMark, eventually, linesFor, night, PROGRAM } from "../../support/night.ts";
import { git, scratchFolder } from "../../support/scratch.ts";
import { startWebServer } from "../support/web-server.ts";

const isLeftOut = !CHROMIUM && process.env.CI !== "true";
if (isLeftOut)
  console.warn("The page's tests are left out: there is no chromium on the PATH, and CHROMIUM is not set.");

describe.skipIf(isLeftOut)("in Chromium", () => {
  let browser: Awaited<ReturnType<typeof launchChromium>>;
  beforeAll(async () => {
    if (!CHROMIUM) throw new Error("With CI=true these tests need chromium on the PATH, or in CHROMIUM.");
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  /** The test fails on any error in the page, and on any request that goes elsewhere. */
  async function open(url, options = {}) {
    const page = await browser.newPage(options);
    const errors = [];
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    page.on("request", (request) => request.url().startsWith(url) || errors.push(request.url()));
    page.on("dialog", (dialog) => dialog.accept());
    onTestFinished(async () => {
      const seen = [...errors];
      await page.close();
      expect(seen).toEqual([]);
    });
    await page.goto(url);
    const card = (name) => page.getByRole("region", { name, exact: true });
    const link = (name) => page.getByRole("link", { name, exact: true });
    return { page, card, link, replied: (words) => page.getByRole("status").getByText(words).waitFor() };
  }

  test("the demo's night, from the report to a revert, with the daemon stopped", async () => {
    const temp = scratchFolder();
    const own = { PATH: process.env.PATH, HOME: temp, TMPDIR: temp };
    const { checkout, home } = JSON.parse(
      execFileSync(process.execPath, [PROGRAM, "demo", "--json"], { env: own, encoding: "utf8" }),
    );
    const url = await startWebServer({ checkout, env: { ...own, NIGHTMILL_HOME: home } });
    const { page, card, link, replied } = await open(url);

    await card("Needs you").getByText("Which tax rate applies?").waitFor();
    expect(await card("Landed").locator("tbody tr").count()).toBe(6);
    await card("The night").getByText("lane 2", { exact: true }).waitFor();
    await card("Landed").getByRole("row", { name: "Add refunds" }).getByRole("button", { name: "Yes" }).click();
    await replied("Rated refunds");

    await link("Add refunds").click();
    await card("Findings").getByText("A refund can be larger than the payment.").waitFor();
    await card("The change").getByText("+export function refund").waitFor();
    await card("Output").getByText("test (landing)").last().click();
    await card("Output").locator("pre").getByText("pass").waitFor();
    await page.getByRole("button", { name: "Revert" }).click();
    await replied("Landed on main");
    await page.getByText("Reverted in").first().waitFor();
    expect(git(join(checkout, "../remote.git"), "ls-tree", "-r", "--name-only", "main")).not.toContain("refunds");

    await link("Statistics").click();
    await card("Landings by day").locator("svg rect").first().waitFor({ state: "attached" });
    await card("Substance").getByText("1 of 1 rated").waitFor();

    // By keyboard alone.
    await link("Morning").press("Enter");
    await page.getByLabel("Your answer").waitFor();
    while (!(await page.evaluate("document.activeElement.matches('input')"))) await page.keyboard.press("Tab");
    await page.keyboard.type("Use 20%");
    await page.keyboard.press("Enter");
    await replied("tax will be tried again");
    await card("Waiting").getByText("Charge sales tax").waitFor();

    await link("Backlog").click();
    await page.getByLabel("What should be built?").fill("Wrap gifts p:1");
    await page.getByRole("button", { name: "Add" }).click();
    await card("Open lines").getByRole("listitem").first().getByText("Wrap gifts", { exact: true }).waitFor();
    expect(readFileSync(join(checkout, "BACKLOG.md"), "utf8")).toContain("- [ ] Wrap gifts");

    const phone = await open(url, { viewport: { width: 360, height: 700 }, colorScheme: "dark" });
    for (const [view, heading] of [
      ["morning", "The morning"],
      ["lanes", "Lanes"],
      ["backlog", "Backlog"],
      ["stats", "Statistics"],
      ["task=receipt", "Print a receipt"],
    ]) {
      await phone.page.goto(`${url}#${view}`);
      await phone.page.getByRole("heading", { level: 1, name: heading }).waitFor();
      expect(await phone.page.evaluate("document.documentElement.scrollWidth"), view).toBe(360);
    }
  });

  test("a running daemon: a live log, pause, approve and cancel", async () => {
    const builders = { slow: `echo "step one"; ${awaitMark("go")}; echo "<b>step two</b>"; ${awaitMark("never")}` };
    const site = night({ backlog: linesFor("slow", "idea #proposed"), builders });
    const daemon = await site.daemon();
    const { page, card, link, replied } = await open(await startWebServer(site));
    await link("Lanes").click();
    await card("Lane 1").getByText("step one").waitFor();
    site.setMark("go");
    await card("Lane 1").getByText("<b>step two</b>").waitFor();
    await page.getByRole("button", { name: "Pause" }).click();
    await card("Lane 2").getByText("Idle: paused").waitFor();
    await card("Lane 1").getByRole("button", { name: "Cancel" }).click();
    await replied("Cancelled slow");
    await page.getByRole("banner").getByRole("button", { name: "Resume" }).click();
    await link("Morning").click();
    await card("Needs you").getByRole("button", { name: "Approve" }).click();
    await card("Landed").getByText("Do idea").waitFor();
    await site.cli("stop");
    await daemon.ended;
    await eventually(() => page.getByText("stopped", { exact: true }).isVisible());
  });

  test("--html is one file that draws its charts, and escapes untrusted text", async () => {
    const title = "Escape </script><script>alert(1)</script> <img src=x onerror=alert(1)>";
    const site = night({ backlog: `- [ ] ${title} id:a\n` });
    await site.run();
    site.setMark("report.html", (await site.cli("report", "--html")).stdout);
    const file = pathToFileURL(join(site.marks, "report.html")).href;
    const { page, card } = await open(file);
    await card("Landed").getByText(title).waitFor();
    await card("The night").locator("svg").waitFor();
    expect(await page.locator("img, button, a[href]").count()).toBe(0);
    expect(await (await open(file, { javaScriptEnabled: false })).page.locator("noscript pre").textContent()).toContain(
      "1 landed",
    );
  });
});

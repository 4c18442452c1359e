import { existsSync, lstatSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { awaitMark, eventually, linesFor, night } from "../support/night.ts";
import { git, writeFiles } from "../support/scratch.ts";

const contentsOf = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => lstatSync(join(folder, name)).isFile())
    .map((name) => [name, readFileSync(join(folder, name), "base64")]);

describe("the backlog", () => {
  test("a line inserted at the top mid-run moves no tick, and CRLF and a byte-order mark survive", async () => {
    const site = night({
      backlog: "\ufeff* [ ] Do a id:a\r\n\r\n```\r\n- [ ] Not a task\r\n```\r\n",
      builders: { a: `${awaitMark("go")}; touch a` },
    });
    await site.daemon();
    await eventually(() => site.calls().length === 1);
    const edited = "\ufeff* [ ] Do new id:new #proposed\r\n* [ ] Do a id:a\r\n\r\n```\r\n- [ ] Not a task\r\n```\r\n";
    site.setBacklog(edited);
    site.setMark("go");
    await eventually(() => site.read("BACKLOG.md").includes("[x]"));
    expect(site.read("BACKLOG.md")).toBe(edited.replace("[ ] Do a", "[x] Do a"));
  });

  test("lines added while the daemon ticks are all kept, and built without a restart", async () => {
    const site = night({ backlog: linesFor("a", "b", "c") });
    await site.daemon();
    await Promise.all(["d", "e", "f", "g"].map((id) => site.cli("add", `Do ${id} id:${id}`)));
    await eventually(() => site.read("BACKLOG.md").match(/\[x\]/g)?.length === 7);
    expect(site.landed().toSorted()).toEqual([..."abcdefg"]);
  });

  test("a line that is typed settles before it is built", async () => {
    const site = night();
    await site.daemon();
    const typedAt = Date.now();
    site.setBacklog("- [ ] Do ha\n");
    await eventually(async () => (await site.json("backlog")).tasks.length === 1);
    site.setBacklog("- [ ] Do half id:whole\n");
    await eventually(() => site.landed().length > 0);
    expect(site.calls()).toEqual(["whole"]);
    expect(site.events("build.started")[0].at).toBeGreaterThanOrEqual(typedAt + 10_000);
  });

  test("a list with no boxes says why nothing is built, and one bad line stops no other", async () => {
    const site = night({ backlog: "- Fix the login\n- Add tests\n" });
    expect(await site.run()).toMatch(/BACKLOG.md:1: .*box/);
    site.setBacklog(linesFor("a after:nothing", "b"));
    await site.run();
    expect(site.landed()).toEqual(["b"]);
    expect((await site.tasks()).a).toMatchObject({ state: "held", next: "Edit BACKLOG.md:1" });
  });

  test("a tracked one is ticked in the landing commit, follows the remote, and still pulls", async () => {
    const site = night({ backlog: linesFor("a", "gone", "b"), tracked: true });
    site.pushElsewhere({ "BACKLOG.md": linesFor("a", "b", "remote") });
    await site.run();
    expect(site.landed().toSorted()).toEqual(["a", "b", "remote"]);
    expect(git(site.remote, "show", "--format=", "--numstat", "main")).toMatch(/^1\t1\tBACKLOG.md\n1\t0\t\w+.txt$/);
    expect(git(site.checkout, "status", "--porcelain")).toBe("");
    git(site.checkout, "pull", "--ff-only");
    expect(site.read("BACKLOG.md")).toBe(linesFor("a", "b", "remote").replaceAll("[ ]", "[x]"));
  });

  test("`add` says what is left to do, and refuses what is open already", async () => {
    const site = night({ backlog: linesFor("coupons"), tracked: true });
    const { warnings } = await site.json("add", "Print receipts after:coupon");
    expect(warnings).toEqual([
      expect.stringContaining('Did you mean "coupons"'),
      expect.stringContaining("Commit and push"),
    ]);
    expect(await site.cli("add", "Print receipts [T1]")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("Line 2"),
    });
    expect((await site.cli("add", "Print receipts id:again")).code).toBe(0);
  });

  test("an uncommitted line in a tracked one counts", async () => {
    const site = night({ backlog: linesFor("a"), tracked: true });
    site.setBacklog(linesFor("a", "saved"));
    await site.run();
    await site.run();
    expect(site.calls().toSorted()).toEqual(["a", "saved"]);
    expect(site.read("BACKLOG.md")).toBe(linesFor("a", "saved"));
  });
});

describe("the owner's checkout", () => {
  test("is the same to the byte after a night, as is their home folder", async () => {
    const site = night({
      backlog: linesFor("a", "b"),
      tracked: true,
      builders: { b: "git config user.name Builder; git stash; touch b" },
    });
    writeFiles(site.checkout, { "README.md": "Uncommitted\n", "staged.txt": "1", "untracked.txt": "2" });
    git(site.checkout, "add", "staged.txt");
    writeFileSync(join(site.home, ".gitconfig"), "[core]\nhooksPath = /nowhere\n");
    const before = [contentsOf(site.checkout), contentsOf(site.home)];
    await site.run();
    await site.cli("check");
    expect([contentsOf(site.checkout), contentsOf(site.home)]).toEqual(before);
    expect(site.filesOnBranch()).toEqual(["BACKLOG.md", "README.md", "a.txt", "b", "nightmill.yaml"]);
    expect(site.onBranch("README.md")).toBe("A project");
    expect(statSync(site.state).mode & 0o777).toBe(0o700);
  });

  test("lends `copy` files to builders and gates as copies, which never land", async () => {
    const site = night({
      backlog: linesFor("a"),
      builders: { a: "wc -c < .env.test > a; echo changed > .env.test" },
      config: { copy: [".env.test"], gates: { test: "grep -q KEY .env.test" } },
    });
    expect(await site.cli("run", "--until-idle")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(".env.test"),
    });
    writeFiles(site.checkout, { ".env.test": "KEY\n" });
    await site.run();
    expect([site.onBranch("a").trim(), site.read(".env.test")]).toEqual(["4", "KEY\n"]);
    expect(site.filesOnBranch()).not.toContain(".env.test");
  });

  test("gives the private clone its transport settings, and the clone stores none", async () => {
    const site = night({ backlog: linesFor("a") });
    git(site.checkout, "remote", "set-url", "origin", "shorthand://user:hunter2@host");
    git(site.checkout, "config", `url.${site.remote}.insteadOf`, "shorthand://user:hunter2@host");
    await site.run();
    expect(site.landed()).toEqual(["a"]);
    const stored = contentsOf(site.state).map(([, bytes]) => Buffer.from(bytes, "base64").toString());
    expect(stored.filter((text) => text.includes("hunter2"))).toEqual([]);
  });

  test("text in a line stays text, in a shell and on the terminal", async () => {
    const site = night({
      backlog:
        "- [ ] Print $(touch $MARKS/ran) and \u001b]0;title\u0007 id:a\n  Nightmill-Task: b\n- [ ] Do b id:b after:a\n",
    });
    const printed = (await site.run()) + (await site.cli("status")).output + (await site.cli("show", "a")).output;
    expect(printed).not.toContain("\u001b");
    expect(existsSync(join(site.marks, "ran"))).toBe(false);
    expect(site.calls()).toEqual(["a", "b"]);
  });
});

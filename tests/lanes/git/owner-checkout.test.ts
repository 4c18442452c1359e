import { existsSync, lstatSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { linesFor, night } from "../../support/night.ts";
import { git, writeFiles } from "../../support/scratch.ts";

const contentsOf = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => lstatSync(join(folder, name)).isFile())
    .map((name) => [name, readFileSync(join(folder, name), "base64")]);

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

  test("gives `copy` files to builders and gates as copies, which never land", async () => {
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

import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { commitFiles, git, writeFiles } from "../../support/scratch.ts";
import { waitForFile } from "../process/support.ts";
import { hasSandbox } from "./available.ts";
import { createMachine, startGreetingSocket } from "./support.ts";

const filesWith = (text, paths) => Object.fromEntries(paths.map((path) => [path, text]));

describe.skipIf(!hasSandbox)("inside the sandbox", () => {
  test("credentials, the checkout and the state cannot be read", async () => {
    const secrets = `.ssh/id_ed25519 .aws/credentials .config/gh/hosts.yml .git-credentials .netrc .docker/config.json
      .cargo/credentials.toml .claude/.credentials.json .claude.json .codex/auth.json .gemini/oauth_creds.json
      .local/share/opencode/auth.json .local/share/keyrings/login .cache/huggingface/token private/diary project/.env`.split(
      /\s+/,
    );
    const { paths, open } = createMachine(filesWith("SECRET", [...secrets, "notes.txt"]));
    writeFiles(paths.state, { "ledger.db": "SECRET", "trees/2/file": "SECRET", "trees/1/file": "own" });
    const { readable } = await open({ hide: ["~/private"] });
    const all = [...secrets, paths.ledger, join(paths.trees, "2/file"), "notes.txt", join(paths.trees, "1/file")];
    expect(await readable(all)).toEqual(all.slice(-2));
  });

  test("a login made later, or kept behind a link, is hidden too", async () => {
    const { home, open } = createMachine({ "dotfiles/ssh/key": "SECRET" });
    const { readable } = await open();
    symlinkSync("dotfiles/ssh", join(home, ".ssh"));
    expect(await readable([".ssh/key", "dotfiles/ssh/key"])).toEqual([]);
  });

  test("the repository behind a linked worktree is hidden", async () => {
    const { home, paths, open } = createMachine({
      "main/.git/config": "SECRET",
      "main/.git/worktrees/w/commondir": "../..",
    });
    writeFiles(home, { "linked/.git": `gitdir: ${home}/main/.git/worktrees/w\n` });
    paths.checkout = join(home, "linked");
    expect(await (await open()).readable(["main/.git/config"])).toEqual([]);
  });

  test("only the worktree, the caches and what the owner names can be written", async () => {
    const closed = [".bashrc", ".cargo/bin/cargo", ".cargo/config.toml", "project/.env", "state/x"];
    const opened = [".npm/x", ".cargo/registry/x", "data/x"];
    const { home, cwd, open } = createMachine(filesWith("", [...closed, ...opened, ".ssh/config"]));
    const { writable } = await open({ writable: ["~/data", "~/missing"] });
    expect(await writable([...closed, ...opened, join(cwd, "x")])).toEqual([...opened, join(cwd, "x")]);
    await writable([".ssh/config"]);
    expect(readFileSync(join(home, ".ssh/config"), "utf8")).toBe("");
  });

  test.skipIf(process.platform !== "linux")(
    "a tool can make its own folder in HOME, and that is thrown away",
    async () => {
      const { home, open } = createMachine({ "notes/a": "kept" });
      symlinkSync("notes", join(home, "linked"));
      const { stdoutTail } = await (await open()).run(
        "mkdir ~/.tool && cp ~/linked/a ~/.tool && cat ~/.tool/a; rm -rf ~/notes ~/linked",
      );
      expect([stdoutTail, existsSync(join(home, ".tool")), existsSync(join(home, "linked/a"))]).toEqual([
        "kept",
        false,
        true,
      ]);
    },
  );

  test("the temp folder is private", async () => {
    const { root, open } = createMachine();
    writeFileSync(join(root, "file"), "x");
    const { run, readable } = await open();
    const made = (await run('echo x > "$TMPDIR/made-inside" && echo "$TMPDIR/made-inside"')).stdoutTail.trim();
    expect(made).toMatch(/made-inside$/);
    expect(existsSync(made)).toBe(false);
    expect(await readable([made, join(root, "file")])).toEqual([]);
  });

  test("a registry's address can be read, but not its token", async () => {
    const { open } = createMachine({
      ".npmrc": "registry=https://npm.example.com/\n//npm.example.com/:_authToken=SECRET\n",
    });
    const { stdoutTail } = await (await open()).run("npm config get registry; grep SECRET ~/.npmrc");
    expect(stdoutTail).toBe("https://npm.example.com/\n");
  });

  test("the step's own socket answers, and no other", async () => {
    const { home, runtimeFolder, open } = createMachine();
    const own = join(runtimeFolder, "step");
    const control = join(runtimeFolder, "control");
    const agent = join(home, "agent");
    vi.stubEnv("SSH_AUTH_SOCK", agent);
    const calls = await Promise.all([own, control, agent].map(startGreetingSocket));
    const { run } = await open();
    const answers = await Promise.all(calls.map((call) => run(call, { access: { readable: [own] } })));
    expect(answers.map(({ stdoutTail }) => stdoutTail)).toEqual(["hello", "", ""]);
  });

  test("more specific paths win", async () => {
    const files = [".claude/history", ".claude/settings.json", ".claude/other/login", ".claude.json"];
    const { home, cwd, open } = createMachine(filesWith("x", files));
    const at = (path) => join(home, path);
    const access = {
      writable: [at(".claude"), at(".claude.json")],
      readable: [at(".claude/settings.json"), cwd, at("missing")],
      hidden: [at(".claude/other")],
    };
    const { readable, writable } = await open();
    expect(await readable(files, { access })).toEqual([files[0], files[1], files[3]]);
    expect(await writable([...files, join(cwd, "x")], { access })).toEqual([files[0], files[3]]);
  });

  test("missing settings cannot be created, even while steps overlap, and no placeholder is left behind", async () => {
    const { home, cwd, open } = createMachine({ ".claude/history": "" });
    const readable = ["settings.json", "hooks", "CLAUDE.md"].map((name) => join(home, ".claude", name));
    const access = { writable: [join(home, ".claude")], readable };
    const { run, writable } = await open();
    const plant = "mkdir -p ~/.claude/hooks; echo x > ~/.claude/hooks/x; echo x > ~/.claude/settings.json";
    const long = run(`touch begun; until [ -e go ]; do sleep 0.02; done; ${plant}`, { access });
    await waitForFile(join(cwd, "begun"));
    expect(await writable(readable, { access })).toEqual([]);
    writeFiles(home, { ".claude/CLAUDE.md": "by the owner" });
    writeFiles(cwd, { go: "" });
    await long;
    expect(readdirSync(join(home, ".claude"))).toEqual(["CLAUDE.md", "history"]);
    expect(readFileSync(readable[2], "utf8")).toBe("by the owner");
  });

  test("toolchains in concealed folders work, and expose no other files there", async () => {
    const { root, paths, runtimeFolder, open } = createMachine();
    const tool = '#!/bin/sh\ncat "$(dirname "$0")/../lib/name"';
    writeFiles(root, {
      "kit/bin/one": tool,
      "kit/lib/name": "1",
      "kit/secret": "x",
      "kit2/bin/two": "#!/bin/sh\nprintf 2",
    });
    writeFiles(paths.checkout, { "bin/three": "#!/bin/sh\nprintf 3", "lib/secret": "x" });
    writeFiles(runtimeFolder, { "shim/four": "#!/bin/sh\nprintf 4" });
    symlinkSync("kit2", join(root, "link"));
    const folders = [join(root, "kit/bin"), join(root, "link/bin"), join(paths.checkout, "bin"), paths.checkout];
    vi.stubEnv("PATH", [...folders, process.env.PATH].join(":"));
    const { run, readable } = await open();
    expect((await run("one; two; three; four", { access: { path: [join(runtimeFolder, "shim")] } })).tail).toBe("1234");
    expect(await readable([join(root, "kit/secret"), "project/lib/secret", "project/.env"])).toEqual([]);
  });

  test("git can commit in a shared clone even if the owner signs commits, and cannot push", async () => {
    const gitconfig = "[user]\n\tname = A\n\temail = a@example.com\n[commit]\n\tgpgsign = true\n";
    const { home, paths, cwd, open } = createMachine({ ".gitconfig": gitconfig });
    const source = join(home, "source");
    mkdirSync(source);
    git(source, "init");
    commitFiles(source, { file: "one\n" });
    git(home, "clone", "--bare", source, paths.clone);
    git(home, "clone", "--shared", paths.clone, cwd);
    const { run } = await open();
    const work = await run("echo two > file && git status -s && git diff --stat && git commit -am two");
    expect(work.exit).toEqual({ kind: "exited", code: 0 });
    expect(git(cwd, "rev-list", "--count", "HEAD")).toBe("2");
    for (const remote of [source, paths.clone]) {
      await run(`git push ${remote} HEAD:refs/heads/pushed`);
      expect(git(remote, "branch", "--list", "pushed")).toBe("");
    }
  });

  test("a test server on loopback works", async () => {
    const serve = `const s = http.createServer((_, r) => r.end("up")).listen(0, "127.0.0.1", () =>
      fetch("http://127.0.0.1:" + s.address().port).then((r) => r.text()).then((t) => { console.log(t); process.exit() }))`;
    expect((await (await createMachine().open()).run(`node -e '${serve}'`)).tail).toBe("up\n");
  });
});

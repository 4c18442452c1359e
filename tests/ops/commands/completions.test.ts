import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { PROGRAM } from "../../support/night.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { onPath } from "../support/commands.ts";

function inShell(shell, args) {
  const folder = scratchFolder();
  const env = { PATH: process.env.PATH, HOME: folder };
  const script = execFileSync(process.execPath, [PROGRAM, "completions", shell], { env, encoding: "utf8" });
  return execFileSync(shell, args(script), { env, cwd: folder, encoding: "utf8" });
}

const ASK = {
  bash: (line) =>
    `COMP_WORDS=(nightmill ${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _nightmill; printf '%s\\n' "\${COMPREPLY[@]}"`,
  fish: (line) => `complete -C 'nightmill ${line}' | cut -f1`,
};

describe.each(["bash", "fish"])("%s", (shell) => {
  test.skipIf(!onPath(shell)).each([
    ["doc", "doctor"],
    ["-C stop doc", "doctor"],
    ["stop --no", "--now"],
    ["service unin", "uninstall"],
  ])("completes %j", (line, word) => {
    expect(inShell(shell, (script) => ["-c", `${script}\n${ASK[shell](line)}`])).toBe(`${word}\n`);
  });
});

test.skipIf(!onPath("zsh"))("zsh registers its function", () => {
  const run = (script) => ["-fc", `autoload compinit; compinit -Du\n${script}\necho $_comps[nightmill]`];
  expect(inShell("zsh", run)).toBe("_nightmill\n");
});

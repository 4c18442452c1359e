import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { parseConfig } from "../../../config/load.ts";
import { checkContract } from "../../../gates/contract/check.ts";
import { Git } from "../../../lanes/git/git.ts";
import { Objects } from "../../../lanes/git/objects.ts";
import { git } from "../../support/scratch.ts";

const folder = mkdtempSync(join(tmpdir(), "nm-"));
git(folder, "init", "--bare");
const objects = new Objects(new Git(folder));
afterAll(async () => {
  await objects.close();
  rmSync(folder, { recursive: true });
});

const TASK = { id: "t", title: "Do it", details: "", scope: [], checks: [], artifacts: [], verify: false };
let made = 0;

export const link = (target) => ({ mode: "120000", text: target });
export const submodule = (digit) => ({ mode: "160000", oid: digit.repeat(40) });

/** fast-import writes names that no file system here could hold. `\xff` in a name stands for that byte. */
function commit(ref, files) {
  const changes = Object.entries(files).map(([path, file]) => {
    const bytes = [...path].flatMap((letter) => (letter === "\xff" ? 255 : [...Buffer.from(letter)]));
    const name = `"${bytes.map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("")}"`;
    if (file === null) return `D ${name}\n`;
    if (file.oid) return `M ${file.mode} ${file.oid} ${name}\n`;
    const text = typeof file === "string" ? file : (file.text ?? JSON.stringify(file, null, 2));
    return `M ${file.mode ?? "100644"} inline ${name}\ndata ${Buffer.byteLength(text)}\n${text}\n`;
  });
  return `commit ${ref}\ncommitter Owner <owner@example.com> 0 +0000\ndata 0\n${changes.join("")}\n`;
}

/** Commits `before`, then `change` on top of it (`null` deletes, an object is JSON), and checks the second commit. */
export function checkChange(before, change, { gate = "true", config = {}, task = {}, extraRule } = {}) {
  const ref = `refs/heads/case-${made++}`;
  const input = commit(ref, before) + commit(ref, change);
  const run = spawnSync("git", ["fast-import", "--quiet"], { cwd: folder, input, env: { PATH: process.env.PATH } });
  if (run.status !== 0) throw new Error(String(run.stderr));
  const [base, head] = git(folder, "rev-parse", `${ref}^`, ref).split("\n");
  const settings = parseConfig(JSON.stringify({ gates: { test: gate }, ...config }));
  return checkContract({ objects, base, commit: head, task: { ...TASK, ...task }, config: settings, extraRule });
}

export const listViolations = ({ violations }) => violations.map(({ rule, path }) => `${rule} ${path}`);

import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { launchd } from "../../../ops/commands/service/launchd.ts";
import { night, PROGRAM } from "../../support/night.ts";
import { git, scratchFolder, writeFiles } from "../../support/scratch.ts";
import { onPath } from "../support/commands.ts";

async function installed() {
  const agents = { mine: { command: "cat", env: ["MY_API_KEY"] } };
  const site = night({ config: { agents }, env: { MY_API_KEY: "hunter2", PATH: `/my agents:${process.env.PATH}` } });
  const folder = join(site.root, 'é "100%" $HOME');
  git(site.root, "clone", site.remote, folder);
  const { stdout } = await site.cli("-C", folder, "service", "install");
  return { site, folder, stdout, file: /^Wrote (.+)/.exec(stdout)[1] };
}

test("the service has the PATH and no key, and uninstall removes it", async () => {
  const { site, folder, stdout, file } = await installed();
  expect(file.startsWith(site.home)).toBe(true);
  expect(readFileSync(file, "utf8")).toContain("/my agents:");
  expect(readFileSync(file, "utf8") + stdout).not.toContain("hunter2");
  expect(stdout).toMatch(/Put MY_API_KEY in .*service.env/);
  expect((await site.cli("-C", folder, "service", "uninstall")).code).toBe(0);
  expect(existsSync(file)).toBe(false);
});

test.skipIf(!onPath("systemd-analyze"))("systemd reads the unit as it was meant", async () => {
  const { site, file } = await installed();
  const env = { HOME: site.home, XDG_RUNTIME_DIR: join(site.root, "run") };
  mkdirSync(env.XDG_RUNTIME_DIR, { mode: 0o700 });
  const verify = (more) =>
    spawnSync(onPath("systemd-analyze"), ["--user", "verify", file], { env: { ...env, ...more }, encoding: "utf8" });
  const { status, stderr } = verify();
  expect([status, stderr.includes("nightmill")]).toEqual([0, false]);
  const { stdout } = verify({ SYSTEMD_LOG_LEVEL: "debug" });
  expect(stdout).toContain(`${PROGRAM} -C "${site.root}/é \\"100%\\" \\$HOME" run`);
  expect(stdout).toContain("KillMode: process");
});

test("the launchd agent's command reads the secrets file, and escapes special characters in paths", () => {
  const folder = scratchFolder();
  writeFiles(folder, { "a & b.env": "KEY=value\n" });
  const argv = ["/bin/sh", "-c", 'echo "$KEY $0"', "<é> & 'x'"];
  const text = launchd.text({ name: "n", argv, env: {}, secretsFile: join(folder, "a & b.env"), logs: folder });
  const strings = [.../<array>.*<\/array>/s.exec(text)[0].matchAll(/<string>([^<>]*)<\/string>/g)];
  const [program, ...args] = strings.map(([, word]) =>
    word.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code)),
  );
  expect(spawnSync(program, args, { env: {}, encoding: "utf8" }).stdout).toBe("value <é> & 'x'\n");
});

import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { night, PROGRAM } from "../../support/night.ts";

test("an install whose SQLite addon was never built says which command builds it", () => {
  const site = night();
  const modules = join(PROGRAM, "../../node_modules");
  const copy = join(site.root, "installed");
  const addon = join(copy, "node_modules/better-sqlite3");
  cpSync(dirname(PROGRAM), join(copy, "dist"), { recursive: true });
  mkdirSync(addon, { recursive: true });
  for (const part of ["package.json", "lib"]) {
    cpSync(join(modules, "better-sqlite3", part), join(addon, part), { recursive: true });
  }
  for (const name of readdirSync(modules).filter((one) => one !== "better-sqlite3")) {
    symlinkSync(join(modules, name), join(copy, "node_modules", name));
  }
  for (const command of ["status", "run", "doctor"]) {
    const options = { cwd: site.checkout, env: site.env, encoding: "utf8" };
    const { status, stdout, stderr } = spawnSync(
      process.execPath,
      [join(copy, "dist/nightmill.mjs"), command],
      options,
    );
    expect(status).toBe(1);
    expect(stdout + stderr).toContain(`npm run install --prefix "${addon}"`);
    expect(stdout + stderr).not.toMatch(/^\s+at /m);
  }
});

// Installs the locked dependencies of a folder, unless they are there already for this Node.
import { execSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const folder = process.argv[2] ?? ".";
const stampFile = join(folder, "node_modules", ".installed");
const lock = readFileSync(join(folder, "package-lock.json"));
const stamp = `${process.versions.modules} ${createHash("sha256").update(lock).digest("hex")}`;

if (!existsSync(stampFile) || readFileSync(stampFile, "utf8") !== stamp) {
  execSync("npm ci --include=dev", { cwd: folder, stdio: "inherit", env: { JOBS: "max", ...process.env } });
  writeFileSync(stampFile, stamp);
}

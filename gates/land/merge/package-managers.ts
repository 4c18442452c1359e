import { posix } from "node:path";

export interface PackageManager {
  /** Brings the lockfile in line with the manifests. It keeps the locked versions, and runs no install script. */
  command(lockfile: string): string;
  /** The names of the files that it reads beside the lockfile. */
  manifests: string[];
  /** It understands git's conflict markers, and keeps the versions of both sides. */
  readsConflicts?(lockfile: string): boolean;
}

const npm: PackageManager = {
  command: () => "npm install --package-lock-only --ignore-scripts --prefer-offline --no-audit --no-fund",
  manifests: ["package.json"],
  readsConflicts: () => true,
};

const isYarn1 = (lockfile: string): boolean => !/^__metadata:/m.test(lockfile);

const BY_LOCKFILE = new Map<string, PackageManager>(
  Object.entries<PackageManager>({
    "package-lock.json": npm,
    "npm-shrinkwrap.json": npm,
    "pnpm-lock.yaml": {
      command: () => "pnpm install --lockfile-only --ignore-scripts --no-frozen-lockfile",
      manifests: ["package.json", "pnpm-workspace.yaml"],
      readsConflicts: () => true,
    },
    "yarn.lock": {
      command: (lockfile) =>
        isYarn1(lockfile)
          ? "yarn install --ignore-scripts --non-interactive"
          : "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install --mode=update-lockfile",
      manifests: ["package.json"],
      readsConflicts: isYarn1,
    },
    "bun.lock": { command: () => "bun install --lockfile-only --ignore-scripts", manifests: ["package.json"] },
    "Cargo.lock": { command: () => "cargo update --workspace", manifests: ["Cargo.toml"] },
    "uv.lock": { command: () => "uv lock", manifests: ["pyproject.toml"] },
    // Poetry 2 keeps versions by default, and no longer knows the flag.
    "poetry.lock": { command: () => "poetry lock --no-update || poetry lock", manifests: ["pyproject.toml"] },
    "Gemfile.lock": { command: () => "bundle lock", manifests: ["Gemfile"] },
    "composer.lock": {
      command: () => "composer update --minimal-changes --no-install --no-scripts --no-plugins --no-interaction",
      manifests: ["composer.json"],
    },
  }),
);

export const packageManagerOf = (lockfile: string): PackageManager | undefined =>
  BY_LOCKFILE.get(posix.basename(lockfile));

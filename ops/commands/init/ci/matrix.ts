import { spawnSync } from "node:child_process";
import { tmpdir } from "node:os";
import { type Fields, fields, list, text } from "./job.ts";

/** Axes that say where the same checks run. Any other axis, such as a package or a shard, selects different checks. */
const PLATFORM_AXIS =
  /version|(^|[-_])(os|platform|runner|runs|arch|target|image|name|node|python|py|go|java|jdk|ruby|rust|toolchain|php|postgres|pg|redis|mysql|experimental)($|[-_])/i;
const VERSION = /^(v?\d+\.[\dx.]+|stable|latest|lts.*|nightly|beta)$/;
const OTHER_SYSTEM = /windows|macos|darwin|msvc/i;
const VERSION_COMMANDS: [RegExp, string, string][] = [
  [/node/i, "node", "--version"],
  [/^py/i, "python3", "--version"],
  [/^go/i, "go", "version"],
  [/java|jdk/i, "java", "--version"],
  [/ruby/i, "ruby", "--version"],
];
const installedVersions = new Map<string, string>();

export const isOtherSystem = (value: unknown): boolean => OTHER_SYSTEM.test(JSON.stringify(value ?? ""));

/** For each different set of checks in a matrix, the Linux combination that fits this machine best. */
export function chooseCombinations({ include, exclude, ...axes }: Fields): Fields[] {
  const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);
  const names = Object.keys(axes);
  let product: Fields[] = names.length > 0 ? [{}] : [];
  for (const name of names) product = product.flatMap((one) => list(axes[name]).map((at) => ({ ...one, [name]: at })));
  const matches = (one: Fields, entry: unknown, keys: string[]) =>
    Object.entries(fields(entry)).every(([key, value]) => !keys.includes(key) || same(one[key], value));
  product = product.filter((one) => !list(exclude).some((entry) => matches(one, entry, names)));
  const all = [...product];
  for (const entry of list(include)) {
    const extended = product.filter((one) => matches(one, entry, names));
    for (const one of extended) Object.assign(one, entry);
    if (extended.length === 0) all.push(fields(entry));
  }

  const best = new Map<string, Fields>();
  for (const one of all.filter((one) => !isOtherSystem(one) && one.experimental !== true)) {
    const selects = (key: string) => !PLATFORM_AXIS.test(key) && !VERSION.test(text(one[key]));
    const keys = (names.length > 0 ? names : Object.keys(one)).filter((key) => key in one && selects(key));
    const checks = JSON.stringify(keys.map((key) => one[key]));
    const rival = best.get(checks);
    if (!rival || scoreOf(one) > scoreOf(rival)) best.set(checks, one);
  }
  // Beside a combination that selects nothing, the others are variants such as "oldest dependencies".
  const plain = best.get("[]");
  if (plain) return [plain];
  // With nothing for Linux, the first is returned so that the job is reported.
  return best.size > 0 ? [...best.values()] : [all[0] ?? {}];
}

/** The installed version is best, then the stable one, then the newest. */
function scoreOf(combination: Fields): number {
  const scores = Object.entries(combination).map(([key, entry]) => {
    const value = text(entry);
    if (/arm|aarch/.test(value)) return process.arch === "arm64" ? 1 : -1000;
    if (/nightly|beta|dev|head|pypy|jruby/.test(value)) return -1000;
    if (/^(stable|latest|lts)/.test(value)) return 100;
    const [version, major, minor = 0] = /^(\d+)(?:\.(\d+))?/.exec(value) ?? [];
    if (!version) return 0;
    return `${installedVersion(key)}.`.startsWith(`${version}.`) ? 500 : Number(major) + Number(minor) / 100;
  });
  return scores.reduce((sum, score) => sum + score, 0);
}

function installedVersion(axis: string): string {
  const [, program, flag] = VERSION_COMMANDS.find(([pattern]) => pattern.test(axis)) ?? [];
  if (!program || !flag) return "";
  if (!installedVersions.has(program)) {
    // Outside the repository, whose files could make a version manager download a toolchain.
    const { stdout } = spawnSync(program, [flag], { cwd: tmpdir(), encoding: "utf8", timeout: 5000 });
    installedVersions.set(program, /\d+(\.\d+)*/.exec(stdout ?? "")?.[0] ?? "");
  }
  return installedVersions.get(program) ?? "";
}

import type { FileChange } from "../../../lanes/git/objects.ts";
import type { Tree } from "../../../lanes/git/tree.ts";
import type { Violation } from "../contract.ts";

const NAME_BYTES_MAX = 255;
/** Windows allows 260 characters, which include the drive, a folder of at least one letter and a closing NUL. */
const PATH_LENGTH_MAX = 254;

const BAD_NAMES: [RegExp, string][] = [
  [/\uFFFD/, "is not valid UTF-8, which macOS requires"],
  [/[<>:"|?*\\]|[^ -\uFFFF]/, 'holds a control character or one of < > : " | ? * \\, which Windows forbids'],
  [/^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\.|$)/i, "is the name of a device on Windows"],
  [/[. ]$/, "ends in a dot or a space, which Windows drops"],
  [/^(\.git|git~1)$/i, "is taken for .git on Windows or macOS"],
];

/** A name as it is compared by a file system that ignores case and Unicode normalisation. */
const foldName = (name: string): string =>
  name
    .normalize("NFD")
    .replace(/[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g, "")
    .toLowerCase();

/** Refuses new files and folders that Windows or macOS cannot check out. */
export async function checkPortablePaths(changes: FileChange[], before: Tree, after: Tree): Promise<Violation[]> {
  const violations: Violation[] = [];
  const seen = new Set<string>();
  const spellings = new Map<string, Map<string, string[]>>();
  const findCollision = async (folder: string, name: string) => {
    let names = spellings.get(folder);
    if (!names) {
      names = new Map();
      for (const one of (await after.entries(folder)).keys()) {
        if (!names.get(foldName(one))?.push(one)) names.set(foldName(one), [one]);
      }
      spellings.set(folder, names);
    }
    return names.get(foldName(name))?.find((one) => one !== name);
  };
  const findProblem = async (folder: string, name: string) => {
    const problem = BAD_NAMES.find(([pattern]) => pattern.test(name) || pattern.test(foldName(name)))?.[1];
    if (problem) return problem;
    if (Buffer.byteLength(name) > NAME_BYTES_MAX) return `is longer than ${NAME_BYTES_MAX} bytes`;
    const collision = await findCollision(folder, name);
    return (
      collision &&
      `differs from ${JSON.stringify(collision)} only in case or Unicode form, so the two collide on Windows or macOS`
    );
  };
  const refuse = (path: string, problem: string) =>
    violations.push({ rule: "portable-path", path, message: `${problem}. Rename it.` });

  for (const { path } of changes.filter((change) => !change.before)) {
    if (path.length > PATH_LENGTH_MAX) {
      refuse(path, `is longer than ${PATH_LENGTH_MAX} characters, too long for Windows`);
      continue;
    }
    let folder = "";
    for (const name of path.split("/")) {
      const here = folder ? `${folder}/${name}` : name;
      const problem = !seen.has(here) && !(await before.entry(here)) && (await findProblem(folder, name));
      if (problem) refuse(path, `has a name, ${JSON.stringify(name)}, that ${problem}`);
      seen.add(here);
      folder = here;
    }
  }
  return violations;
}

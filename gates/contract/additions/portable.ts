import type { FileChange } from "../../../lanes/git/objects.ts";
import type { Tree } from "../../../lanes/git/tree.ts";
import type { Violation } from "../contract.ts";

const NAME_BYTES_MAX = 255;
/** Windows stops at 260 with the drive, the shortest folder and a closing NUL. */
const PATH_LENGTH_MAX = 254;

const FAULTS: [RegExp, string][] = [
  [/\uFFFD/, "is not valid UTF-8, which macOS requires"],
  [/[<>:"|?*\\]|[^ -\uFFFF]/, 'holds a control character or one of < > : " | ? * \\, which Windows forbids'],
  [/^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\.|$)/i, "is the name of a device on Windows"],
  [/[. ]$/, "ends in a dot or a space, which Windows drops"],
  [/^(\.git|git~1)$/i, "is taken for .git on Windows or macOS"],
];

/** What is left of a name on a file system that ignores case and Unicode form. */
const folded = (name: string): string =>
  name
    .normalize("NFD")
    .replace(/[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g, "")
    .toLowerCase();

/** New files and folders that Windows or macOS cannot check out. */
export async function unportablePaths(changes: FileChange[], before: Tree, after: Tree): Promise<Violation[]> {
  const findings: Violation[] = [];
  const seen = new Set<string>();
  const spellings = new Map<string, Map<string, string[]>>();
  const twinOf = async (folder: string, name: string) => {
    let names = spellings.get(folder);
    if (!names) {
      names = new Map();
      for (const one of (await after.entries(folder)).keys()) {
        if (!names.get(folded(one))?.push(one)) names.set(folded(one), [one]);
      }
      spellings.set(folder, names);
    }
    return names.get(folded(name))?.find((one) => one !== name);
  };
  const faultOf = async (folder: string, name: string) => {
    const fault = FAULTS.find(([pattern]) => pattern.test(name) || pattern.test(folded(name)))?.[1];
    if (fault) return fault;
    if (Buffer.byteLength(name) > NAME_BYTES_MAX) return `is longer than ${NAME_BYTES_MAX} bytes`;
    const twin = await twinOf(folder, name);
    return (
      twin &&
      `differs from ${JSON.stringify(twin)} only in case or Unicode form, so the two collide on Windows or macOS`
    );
  };
  const refuse = (path: string, fault: string) =>
    findings.push({ rule: "portable-path", path, message: `${fault}. Rename it.` });

  for (const { path } of changes.filter((change) => !change.before)) {
    if (path.length > PATH_LENGTH_MAX) {
      refuse(path, `is longer than ${PATH_LENGTH_MAX} characters, too long for Windows`);
      continue;
    }
    let folder = "";
    for (const name of path.split("/")) {
      const here = folder ? `${folder}/${name}` : name;
      const fault = !seen.has(here) && !(await before.entry(here)) && (await faultOf(folder, name));
      if (fault) refuse(path, `has a name, ${JSON.stringify(name)}, that ${fault}`);
      seen.add(here);
      folder = here;
    }
  }
  return findings;
}

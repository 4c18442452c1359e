import { isAmongTaskFiles } from "../../../backlog/task-file.ts";
import type { MergedFormat } from "../../../backlog/text-merge.ts";
import type { Config } from "../../../config/config.ts";
import type { Paths } from "../../../config/paths.ts";
import { openSources } from "../../../daemon/tasks/sources.ts";
import type { Git } from "../../../lanes/git/git.ts";

/** The task files of a checkout. A source is one file, or a folder of them. */
export interface TaskFiles {
  git: Git;
  /** The sources' paths. */
  names: string[];
  /** Nothing if the path is not a task file. */
  formatOf(path: string): MergedFormat | undefined;
}

/** One file of a folder is one task, and no list of them, so it is merged by its lines alone. */
const PLAIN_LINES: MergedFormat = { parse: () => ({ tasks: [], problems: [] }), markDone: (text) => text };

export function taskFilesOf(git: Git, paths: Paths, config: Config): TaskFiles {
  const sources = openSources(paths, config).filter(({ format }) => format);
  return {
    git,
    names: sources.map(({ name }) => name),
    formatOf(path) {
      const source = sources.find(({ name }) => isAmongTaskFiles(path, [name]));
      return source && (source.name === path ? source.format : PLAIN_LINES);
    },
  };
}

/** A stored file such as `HEAD:<path>`, as git would check it out. Nothing if there is none. */
export async function storedText(git: Git, name: string): Promise<string | undefined> {
  const { code, stdout } = await git.run(["cat-file", "--filters", name], { okExitCodes: [128] });
  return code === 0 ? stdout : undefined;
}

import { existsSync, type FSWatcher, lstatSync, readlinkSync, realpathSync, watch } from "node:fs";
import { basename, dirname, resolve } from "node:path";

const DEBOUNCE_MS = 25;
const LINKS_MAX = 16;

/** Calls `onChange` soon after any of the files is written, replaced, made or removed. Returns how to stop. */
export function watchFiles(files: string[], onChange: () => void): () => void {
  const watchers: FSWatcher[] = [];
  let timer: NodeJS.Timeout | undefined;

  // The timer is not restarted, so a stream of writes cannot put the call off for ever.
  const changed = (): void => {
    timer ??= setTimeout(() => {
      timer = undefined;
      aim();
      onChange();
    }, DEBOUNCE_MS);
  };

  // Done again after each change, which may have made a folder or moved a link.
  const aim = (): void => {
    for (const watcher of watchers.splice(0)) watcher.close();
    for (const file of files) {
      try {
        for (const path of pathsToWatch(resolve(file))) watchers.push(watchEntry(path, changed));
      } catch (error) {
        // It went between the look and the watch.
        if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
        changed();
      }
    }
  };

  aim();
  return () => {
    clearTimeout(timer);
    for (const watcher of watchers) watcher.close();
  };
}

/** Watches the folder, because a watch on the file itself is lost when an editor saves by rename. */
function watchEntry(path: string, changed: () => void): FSWatcher {
  const folder = dirname(path);
  // The folder's own name is reported when it is removed or moved.
  const names = [basename(path), basename(folder)].map(folded);
  return watch(folder, (_event, name) => {
    if (name === null || names.includes(folded(name))) changed();
  }).on("error", changed);
}

const folded = (name: string): string => name.normalize().toLowerCase();

/** The file and each link on the way to it; where folders are missing, the first of them. */
function pathsToWatch(file: string): string[] {
  const paths: string[] = [];
  for (let path = file; paths.length < LINKS_MAX; path = resolve(realpathSync(dirname(path)), readlinkSync(path))) {
    while (!existsSync(dirname(path))) path = dirname(path);
    paths.push(path);
    if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) break;
  }
  return paths;
}

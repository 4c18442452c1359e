import { existsSync, type FSWatcher, lstatSync, readlinkSync, realpathSync, watch } from "node:fs";
import { basename, dirname, resolve } from "node:path";

const DEBOUNCE_MS = 25;
const LINKS_MAX = 16;

/**
 * Calls `onChange` soon after any of the files is written, replaced, created or removed. Returns a function to stop.
 *
 * Not a library, because both that were tried lose track of a symlinked file: chokidar 6 once the link's target is
 * removed and created again (as by `git checkout`), and watchpack 2 once the link points elsewhere.
 */
export const watchFiles = (files: string[], onChange: () => void): (() => void) => watchPaths(files, [], onChange);

/** Like `watchFiles`, for these folders and whatever lies directly in them. */
export const watchFolders = (folders: string[], onChange: () => void): (() => void) =>
  watchPaths(folders, folders, onChange);

function watchPaths(files: string[], folders: string[], onChange: () => void): () => void {
  const watchers: FSWatcher[] = [];
  let timer: NodeJS.Timeout | undefined;

  // The timer is not restarted, so a stream of writes cannot delay the call forever.
  const scheduleChange = (): void => {
    timer ??= setTimeout(() => {
      timer = undefined;
      resetWatchers();
      onChange();
    }, DEBOUNCE_MS);
  };

  // Runs again after each change, because the change may have created a folder or redirected a symlink.
  const resetWatchers = (): void => {
    for (const watcher of watchers.splice(0)) watcher.close();
    for (const file of files) {
      try {
        for (const path of pathsToWatch(resolve(file))) watchers.push(watchEntry(path, scheduleChange));
        if (folders.includes(file) && existsSync(file))
          watchers.push(watch(file, scheduleChange).on("error", scheduleChange));
      } catch (error) {
        // The path was removed after it was found and before it was watched.
        if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
        scheduleChange();
      }
    }
  };

  resetWatchers();
  return () => {
    clearTimeout(timer);
    for (const watcher of watchers) watcher.close();
  };
}

/** Watches the folder, because a watch on the file itself is lost when an editor saves by rename. */
function watchEntry(path: string, scheduleChange: () => void): FSWatcher {
  const folder = dirname(path);
  // The folder's own name is reported when it is removed or moved.
  const names = [basename(path), basename(folder)].map(foldCase);
  return watch(folder, (_event, name) => {
    if (name === null || names.includes(foldCase(name))) scheduleChange();
  }).on("error", scheduleChange);
}

const foldCase = (name: string): string => name.normalize().toLowerCase();

/** The file and each symlink on the way to it. For a path in a missing folder, the topmost missing folder instead. */
function pathsToWatch(file: string): string[] {
  const paths: string[] = [];
  for (let path = file; paths.length < LINKS_MAX; path = resolve(realpathSync(dirname(path)), readlinkSync(path))) {
    while (!existsSync(dirname(path))) path = dirname(path);
    paths.push(path);
    if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) break;
  }
  return paths;
}

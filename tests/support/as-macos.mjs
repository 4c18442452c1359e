// Preloaded into Nightmill, so that it takes its macOS branches on Linux and finds no /proc.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
// The SQLite addon is looked up by platform, so it is loaded first.
import Sqlite from "better-sqlite3";

new Sqlite(":memory:").close();
Object.defineProperty(process, "platform", { value: "darwin" });
for (const name of ["existsSync", "openSync", "readdirSync", "readFileSync", "readlinkSync", "statSync"]) {
  const real = fs[name];
  fs[name] = (path, ...rest) => real(/^\/proc(\/|$)/.test(path) ? `/no-such-folder${path}` : path, ...rest);
}
syncBuiltinESMExports();

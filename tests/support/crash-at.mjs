// Loaded into the built daemon with --import. It counts the moments just before and just after each effect of one
// kind, and kills the process at the one that CRASH_AT names, as in "ledger:17". With 0 it prints how many there were.
import childProcess from "node:child_process";
import { syncBuiltinESMExports } from "node:module";
import Database from "better-sqlite3";

const [kind, target] = process.env.CRASH_AT.split(":");
let moments = 0;

function moment() {
  moments += 1;
  if (moments === Number(target)) process.kill(process.pid, "SIGKILL");
}

if (kind === "ledger") {
  const { transaction } = Database.prototype;
  Database.prototype.transaction = function (body) {
    const commit = transaction.call(this, body);
    const watched = (...args) => {
      moment();
      const result = commit(...args);
      moment();
      return result;
    };
    return Object.assign(watched, { immediate: commit.immediate });
  };
} else {
  const { spawn } = childProcess;
  childProcess.spawn = (...args) => {
    const child = spawn(...args).on("exit", moment);
    moment();
    return child;
  };
  syncBuiltinESMExports();
}

process.on("exit", () => console.log(`moments: ${moments}`));

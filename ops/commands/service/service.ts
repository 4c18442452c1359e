import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { PROGRAM } from "../../../common/package-files.ts";
import type { Paths } from "../../../config/paths.ts";
import { programFolders } from "../../../lanes/process/programs.ts";
import { PATH_VARIABLES } from "../../../lanes/sandbox/environment.ts";

/** One repository's daemon, as a service manager starts it. */
export interface Service {
  name: string;
  checkout: string;
  argv: string[];
  env: Record<string, string>;
  /** `NAME=value` lines that the owner writes. It lies in the state folder, which the sandbox hides. */
  secretsFile: string;
  logs: string;
}

export interface ServiceManager {
  /** The service's own file, and then the links to it that enabling makes. */
  files(service: Service): [string, ...string[]];
  text(service: Service): string;
  /** What the owner runs next. Nightmill itself never changes what is running. */
  afterInstall(service: Service): string[];
  afterUninstall(service: Service): string[];
}

/** Only variables that name a path are copied into the service, so that no secret is. */
const LOCATION_VARIABLES = [
  ...PATH_VARIABLES,
  ...["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "GIT_CONFIG_GLOBAL", "GNUPGHOME"],
  ...["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GOPATH"],
];

export function defineService({ checkout, home, state, logs }: Paths): Service {
  const locations = LOCATION_VARIABLES.map((name) => [name, process.env[name] ?? ""] as const);
  const folders = programFolders();
  const nodeFolder = dirname(process.execPath);
  // Some version managers reach Node through a link that disappears when the shell exits.
  const path = folders.includes(nodeFolder) ? folders : [nodeFolder, ...folders];
  return {
    name: `nightmill-${basename(state).slice(-100)}`,
    checkout,
    argv: [process.execPath, PROGRAM, "-C", checkout, "run"],
    env: {
      PATH: path.join(delimiter),
      NIGHTMILL_HOME: home,
      ...(process.env.LANG && { LANG: process.env.LANG }),
      ...Object.fromEntries(locations.filter(([, value]) => isAbsolute(value) && !value.includes("://"))),
    },
    secretsFile: join(state, "service.env"),
    logs,
  };
}

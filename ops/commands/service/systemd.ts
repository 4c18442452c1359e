import { homedir } from "node:os";
import { join } from "node:path";
import type { ServiceManager } from "./service.ts";

const literal = (text: string): string => text.replaceAll("%", "%%");
const quoted = (text: string): string => literal(JSON.stringify(text));
/** A setting that takes no quotes has no way to hold a line break. */
const bare = (text: string): string => literal(text).replace(/[\p{Cc}\\]/gu, "?");

export const systemd: ServiceManager = {
  files({ name }) {
    const folder = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "systemd", "user");
    return [join(folder, `${name}.service`), join(folder, "default.target.wants", `${name}.service`)];
  },
  text: ({ checkout, argv: [program, ...args], env, secretsFile }) => `# Written by \`nightmill service install\`.
[Unit]
Description=Nightmill for ${bare(checkout)}
StartLimitIntervalSec=10min
StartLimitBurst=5

[Service]
# The colon keeps a dollar sign in a path from being expanded.
ExecStart=${[`:${program}`, ...args].map(quoted).join(" ")}
${Object.entries(env)
  .map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`)
  .join("\n")}
EnvironmentFile=-${bare(secretsFile)}
# Exit 0 is \`nightmill stop\`, and exit 2 a config that only you can fix.
Restart=on-failure
RestartPreventExitStatus=2
RestartSec=30
# The daemon ends its own steps, and spares the servers that a deploy started.
KillMode=process
TimeoutStopSec=10min
# A test that runs out of memory must not take the daemon with it.
OOMPolicy=continue

[Install]
WantedBy=default.target
`,
  afterInstall: ({ name }) => [
    "systemctl --user daemon-reload",
    `systemctl --user enable --now ${name}`,
    "loginctl enable-linger  # to keep it running while you are logged out",
  ],
  afterUninstall: ({ name }) => [`systemctl --user stop ${name}`, "systemctl --user daemon-reload"],
};

import { homedir } from "node:os";
import { join } from "node:path";
import type { ServiceManager } from "./service.ts";

const escaped = (text: string): string => text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const string = (text: string): string => `<string>${escaped(text)}</string>`;

/** launchd reads no file of variables, so a shell does, and then becomes the daemon. */
const WITH_SECRETS = ["/bin/sh", "-c", 'set -a; [ ! -f "$0" ] || . "$0"; exec "$@"'];

export const launchd: ServiceManager = {
  files: ({ name }) => [join(homedir(), "Library", "LaunchAgents", `${name}.plist`)],
  // launchd cannot tell exit 2 from exit 1, so it restarts only after a crash.
  text: ({ name, argv, env, secretsFile, logs }) => `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(name)}
  <key>ProgramArguments</key>
  <array>
${[...WITH_SECRETS, secretsFile, ...argv].map((word) => `    ${string(word)}`).join("\n")}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
${Object.entries(env)
  .map(([variable, value]) => `    <key>${variable}</key>${string(value)}`)
  .join("\n")}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>Crashed</key><true/></dict>
  <key>AbandonProcessGroup</key><true/>
  <key>ExitTimeOut</key><integer>600</integer>
  <key>StandardOutPath</key>${string(join(logs, "service.log"))}
  <key>StandardErrorPath</key>${string(join(logs, "service.log"))}
</dict>
</plist>
`,
  afterInstall: ({ name }) => [`launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/${name}.plist`],
  afterUninstall: ({ name }) => [`launchctl bootout gui/$(id -u)/${name}`],
};

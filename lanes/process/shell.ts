const CMD_FLAGS = ["/d", "/s", "/c"];

/** The argv that runs a command line in the platform's shell. */
export function shellArgv(command: string): string[] {
  if (process.platform !== "win32") return ["/bin/sh", "-c", command];
  return [process.env.ComSpec ?? "cmd.exe", ...CMD_FLAGS, `"${command}"`];
}

/** cmd.exe parses its own command line, so its arguments must not be quoted again. */
export const isCmdArgv = (argv: string[]): boolean => CMD_FLAGS.every((flag, at) => argv[at + 1] === flag);

/** A PATH that finds the POSIX tools, even if the owner's PATH leaves them out. */
export const systemPath = (): string => `/usr/bin:/bin:${process.env.PATH ?? ""}`;

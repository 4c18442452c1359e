import type { Entry } from "./command-list/entry.ts";

interface Completable {
  name: string;
  does: string;
  /** The fixed words of a usage such as `<install|uninstall>`. */
  words: string[];
  options: { flag: string; does: string; takesValue: boolean }[];
}

const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

export const COMPLETIONS = new Map([
  ["bash", (entries: Entry[]) => bash(entries.map(completable))],
  ["zsh", (entries: Entry[]) => zsh(entries.map(completable))],
  ["fish", (entries: Entry[]) => fish(entries.map(completable))],
]);

function completable({ usage, does, options }: Entry): Completable {
  return {
    name: usage.split(" ")[0] ?? "",
    does,
    words: /<(\w+\|[\w|]+)>/.exec(usage)?.[1]?.split("|") ?? [],
    options: Object.entries({ ...options, "--help": "show help" }).map(([flags, does]) => ({
      flag: /--[\w-]+/.exec(flags)?.[0] ?? flags,
      does,
      takesValue: flags.includes("<"),
    })),
  };
}

function bash(commands: Completable[]): string {
  const cases = commands.map(
    ({ name, words, options }) =>
      `    ${name}) words='${words.join(" ")}' flags='${options.map(({ flag }) => flag).join(" ")}' ;;`,
  );
  return `_nightmill() {
  local at=1 words flags word=\${COMP_WORDS[COMP_CWORD]}
  while [[ \${COMP_WORDS[at]} == -C ]]; do ((at += 2)); done
  if ((at == COMP_CWORD)); then
    words='${commands.map(({ name }) => name).join(" ")}' flags='-C --help --version'
  elif ((at < COMP_CWORD)); then
    case \${COMP_WORDS[at]} in
${cases.join("\n")}
    esac
  fi
  [[ $word == -* ]] && words=$flags
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _nightmill nightmill`;
}

function zsh(commands: Completable[]): string {
  const cases = commands.map(({ name, words, options }) => {
    const flags = options.map(
      ({ flag, does, takesValue }) =>
        `${flag}[${does.replace(/[[\]]/g, "\\$&")}]${takesValue ? ":value:_default" : ""}`,
    );
    const rest = words.length > 0 ? `1:action:(${words.join(" ")})` : "*:argument:_default";
    return `    ${name}) _arguments ${[...flags, rest].map(quoted).join(" ")} ;;`;
  });
  return `_nightmill() {
  local state line context state_descr
  local -A opt_args
  local -a names=(${commands.map(({ name, does }) => quoted(`${name}:${does}`)).join(" ")})
  _arguments '-C[the repository]:folder:_directories' --help --version '1: :->command' '*:: :->rest' && return
  [[ $state == command ]] && { _describe command names; return }
  case $words[1] in
${cases.join("\n")}
  esac
}
compdef _nightmill nightmill`;
}

function fish(commands: Completable[]): string {
  const lines = commands.flatMap(({ name, does, words, options }) => {
    const after = `-n 'test "$(__nightmill_command)" = ${name}'`;
    return [
      `-f -n 'not __nightmill_command' -a ${name} -d ${quoted(does)}`,
      ...(words.length > 0 ? [`-f ${after} -a '${words.join(" ")}'`] : []),
      ...options.map(
        ({ flag, does, takesValue }) => `${after} -l ${flag.slice(2)}${takesValue ? " -r" : ""} -d ${quoted(does)}`,
      ),
    ];
  });
  return `function __nightmill_command
    set -l words (commandline -opc)[2..]
    while test "$words[1]" = -C
        set words $words[3..]
    end
    set -q words[1]; and echo $words[1]
end
complete -c nightmill -s C -x -a '(__fish_complete_directories)' -d 'the repository'
${lines.map((line) => `complete -c nightmill ${line}`).join("\n")}`;
}

import { UserError } from "../../../common/errors.ts";
import type { Command } from "../../cli/command.ts";
import { print } from "../../terminal/print.ts";

interface CompletionSpec {
  name: string;
  description: string;
  /** The fixed words of a usage such as `<install|uninstall>`. */
  words: string[];
  options: { flag: string; description: string; takesValue: boolean }[];
}

const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

const GENERATORS = new Map([
  ["bash", bashScript],
  ["zsh", zshScript],
  ["fish", fishScript],
]);

export function printCompletions(shell: string, commands: Command[]): void {
  const generate = GENERATORS.get(shell);
  if (!generate) throw new UserError(`There are no completions for "${shell}". Name bash, zsh or fish.`);
  print(generate(commands.map(toCompletionSpec)));
}

function toCompletionSpec({ usage, description, options }: Command): CompletionSpec {
  return {
    name: usage.split(" ")[0] ?? "",
    description,
    words: /<(\w+\|[\w|]+)>/.exec(usage)?.[1]?.split("|") ?? [],
    options: Object.entries({ ...options, "--help": "show help" }).map(([flags, description]) => ({
      flag: /--[\w-]+/.exec(flags)?.[0] ?? flags,
      description,
      takesValue: flags.includes("<"),
    })),
  };
}

function bashScript(commands: CompletionSpec[]): string {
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

function zshScript(commands: CompletionSpec[]): string {
  const cases = commands.map(({ name, words, options }) => {
    const flags = options.map(
      ({ flag, description, takesValue }) =>
        `${flag}[${description.replace(/[[\]]/g, "\\$&")}]${takesValue ? ":value:_default" : ""}`,
    );
    const rest = words.length > 0 ? `1:action:(${words.join(" ")})` : "*:argument:_default";
    return `    ${name}) _arguments ${[...flags, rest].map(quoted).join(" ")} ;;`;
  });
  return `_nightmill() {
  local state line context state_descr
  local -A opt_args
  local -a names=(${commands.map(({ name, description }) => quoted(`${name}:${description}`)).join(" ")})
  _arguments '-C[the repository]:folder:_directories' --help --version '1: :->command' '*:: :->rest' && return
  [[ $state == command ]] && { _describe command names; return }
  case $words[1] in
${cases.join("\n")}
  esac
}
compdef _nightmill nightmill`;
}

function fishScript(commands: CompletionSpec[]): string {
  const lines = commands.flatMap(({ name, description, words, options }) => {
    const after = `-n 'test "$(__nightmill_command)" = ${name}'`;
    return [
      `-f -n 'not __nightmill_command' -a ${name} -d ${quoted(description)}`,
      ...(words.length > 0 ? [`-f ${after} -a '${words.join(" ")}'`] : []),
      ...options.map(
        ({ flag, description, takesValue }) =>
          `${after} -l ${flag.slice(2)}${takesValue ? " -r" : ""} -d ${quoted(description)}`,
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

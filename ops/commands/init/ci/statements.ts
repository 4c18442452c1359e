import { forEachChild, parse, type SyntaxNode } from "unbash";

export interface Statement {
  text: string;
  /** One command or pipeline that `sh` can run, and that can be joined to others with `&&`. */
  isPlain: boolean;
}

const BASH_ONLY = /^(ProcessSubstitution|BraceExpansion|AnsiCQuoted|HereString|ArrayValue|ExtendedGlob|TestCommand)$/;
const BASH_BUILTIN = /^(source|pushd|popd|shopt|set|declare|exit|trap)$/;

function contains(node: SyntaxNode, isWanted: (node: SyntaxNode) => boolean): boolean {
  let found = isWanted(node);
  forEachChild(node, (child) => {
    found ||= contains(child, isWanted);
  });
  return found;
}

const needsBash = (node: SyntaxNode): boolean =>
  BASH_ONLY.test(node.type) ||
  (node.type === "Command" && BASH_BUILTIN.test(node.name?.value ?? "")) ||
  (node.type === "Redirect" && node.operator.startsWith("&")) ||
  (node.type === "ParameterExpansion" && !/^(Default|Remove)$/.test(node.operation?.type ?? "Default"));

/** The statements of a script, with `a && b` taken apart. Undefined if it is not valid shell. */
export function splitStatements(script: string, pipefail: boolean): Statement[] | undefined {
  const source = script.replaceAll("\r\n", "\n");
  const parsed = parse(source);
  if (parsed.errors?.length) return undefined;
  // The body of a here-document lies outside its statement.
  if (contains(parsed, ({ type }) => type === "HereDoc")) return [{ text: source.trim(), isPlain: false }];
  const slice = ({ pos, end }: SyntaxNode) => source.slice(pos, end);
  return parsed.commands.flatMap(({ command, background }) => {
    if (background) return [{ text: `${slice(command)} &`, isPlain: false }];
    // In `[ -f a ] && b`, a false condition is no failure.
    const isChain =
      command.type === "AndOr" && !command.operators.includes("||") && !/^(\[|test )/.test(slice(command));
    return (isChain ? command.commands : [command]).map((node) => {
      const isSimple = node.type === "Command" || (node.type === "Pipeline" && !pipefail);
      const isPlain = isSimple && !contains(node, needsBash);
      return { text: isPlain ? slice(node).replace(/ +\\\n\s*/g, " ") : slice(node), isPlain };
    });
  });
}

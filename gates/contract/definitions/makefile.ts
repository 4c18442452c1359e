/** A rule with its recipe, an assignment, or a directive such as `include`. */
export interface Statement {
  kind: "rule" | "variable" | "directive";
  /** The targets of a rule, or the name of a variable; not expanded. */
  name: string;
  /** The prerequisites of a rule, the value of a variable, or the whole directive. */
  value: string;
  /** A variable's modifiers and operator, such as `export +=`. */
  operator: string;
  recipe: string[];
  /** The `if` and `else` lines that enclose it. */
  conditions: string[];
}

const ASSIGNMENT = /^((?:(?:export|override|private) +)*)([^\s:=+?!]+) *(:{0,3}=|[+?!]=) *(.*)$/;
const DEFINE = /^((?:(?:export|override) +)*)define +([^\s:=+?]+)/;
const RULE = /^((?:\$\([^()]*\)|\$(?!\()|[^:=$])+)::?([^;]*)(?:;(.*))?$/;
const REFERENCE = /\$[({](?:call +)?([\w.-]+)|\$(\w)|^ifn?def +(\S+)/gm;

export function parseMakefile(text: string): Statement[] {
  const statements: Statement[] = [];
  const conditions: string[] = [];
  let rule: Statement | undefined;
  let block: Statement | undefined;
  const add = (kind: Statement["kind"], name: string, value: string, operator = ""): Statement => {
    const statement = {
      kind,
      name: name.trim(),
      value: value.trim(),
      operator,
      recipe: [],
      conditions: [...conditions],
    };
    statements.push(statement);
    rule = kind === "rule" ? statement : undefined;
    return statement;
  };
  for (const raw of text.replace(/\\\r?\n/g, " ").split(/\r?\n/)) {
    const line = raw
      .replace(/(?<!\\)#.*/, "")
      .replace(/\s+/g, " ")
      .trim();
    if (block) {
      if (line === "endef") block = undefined;
      else block.value += `\n${raw}`;
    } else if (line === "") continue;
    else if (rule && raw.startsWith("\t")) rule.recipe.push(raw.trim());
    else if (/^(ifn?(eq|def)|else|endif)\b/.test(line)) {
      const open = line.startsWith("if") ? "" : conditions.pop();
      if (line !== "endif") conditions.push(`${open}\n${line}`);
      // A conditional can switch off part of a recipe, so it is kept there, as a shell comment.
      rule?.recipe.push(`#\n#${line}`);
    } else {
      const define = DEFINE.exec(line);
      const assignment = ASSIGNMENT.exec(line);
      const head = RULE.exec(line);
      if (define) block = add("variable", define[2] ?? "", "", `${define[1]}=`);
      else if (assignment)
        add("variable", assignment[2] ?? "", assignment[4] ?? "", `${assignment[1]}${assignment[3]}`);
      else if (head) add("rule", head[1] ?? "", head[2] ?? "").recipe.push(...(head[3] ? [head[3]] : []));
      else add("directive", "", line);
    }
  }
  for (const { recipe } of statements) while (recipe.at(-1)?.startsWith("#\n")) recipe.pop();
  return statements;
}

export function variablesIn({ name, value, recipe, conditions }: Statement): string[] {
  const text = [name, value, ...recipe, ...conditions].join("\n").replaceAll("$$", "");
  return [...text.matchAll(REFERENCE)].map(([, long, short, tested]) => long ?? short ?? tested ?? "");
}

/** Expands plain references to the statements' variables. Make's functions are left as they are. */
export function createExpander(statements: Statement[]): (text: string) => string {
  const values = new Map([
    ["MAKE", "make"],
    ["CURDIR", "."],
  ]);
  for (const { kind, name, value, operator } of statements) {
    if (kind === "variable") values.set(name, operator.endsWith("+=") ? `${values.get(name) ?? ""} ${value}` : value);
  }
  return (text) => {
    let expanded = text;
    let charactersLeft = 100_000;
    for (let depth = 0; depth < 8 && expanded.includes("$"); depth++) {
      expanded = expanded.replace(/(?<!\$)\$[({]([\w.-]+)[)}]/g, (_, name) => {
        const value = values.get(name) ?? "";
        charactersLeft -= value.length;
        return charactersLeft > 0 ? value : "";
      });
    }
    return expanded;
  };
}

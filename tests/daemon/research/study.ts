import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { night } from "../../support/night.ts";
import { scratchFolder, writeFiles } from "../../support/scratch.ts";

export const RULE = `hypothesis: It helps
metric: A difference
direction: increase
smallest_effect: 0.5
alpha: 0.05
checks:
  balanced: { passes_if: The arms are alike, otherwise: Random assignment }
`;

/** The data is the very result, so that the analysis is a `cat`. */
export const outcome = (estimate, se) => JSON.stringify({ estimate, se, n: 100, checks: { balanced: true } });
export const [SUPPORTED, KILL, NULL] = [outcome(1.0625, 0.1), outcome(0.01, 0.1), outcome(0.3, 0.4)];

const write = (name, text) =>
  `F=research/\${NIGHTMILL_TASK%%.*}; mkdir -p $F; cat > $F/${name} <<'END'\n${text.trimEnd()}\nEND`;
export const preregister = (text = RULE) => write("preregistration.yaml", text);
export const analyse = (script = 'cat "$NIGHTMILL_DATA/outcome.json"') => write("measure.sh", script);

/** A sandboxed night with the question `q`, whose data lies in a folder that nothing but `research.data` hides. */
export function study({ data = SUPPORTED, questions = ["q"], builders = {}, config = {}, ...rest } = {}) {
  const shelf = scratchFolder();
  const folder = join(shelf, "data");
  const withData = (value) => JSON.parse(JSON.stringify(value).replaceAll("$DATA", folder));
  const settings = { sandbox: { writable: ["$MARKS", shelf] }, research: { data: [folder] }, ...config };
  const site = night({
    ...withData(rest),
    builders: withData({ ...builders, "*.preregister": preregister(), "*.analyse-*": analyse() }),
    config: withData(settings),
  });
  const setQuestions = (ids) =>
    writeFiles(site.checkout, { "RESEARCH.md": ids.map((id) => `- [ ] Does ${id} help? id:${id}\n`).join("") });
  const collect = (text) => writeFiles(folder, { "outcome.json": text });
  setQuestions(questions);
  collect(data);
  return Object.assign(site, {
    collect,
    setQuestions,
    question: (id = "q") => site.json("verdict", id),
    loseLedger() {
      for (const name of readdirSync(site.state)) if (name.startsWith("ledger.db")) rmSync(join(site.state, name));
    },
  });
}

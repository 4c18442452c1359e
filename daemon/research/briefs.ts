import { analysisPath, preregistrationPath } from "./files.ts";

export const DATA_VARIABLE = "NIGHTMILL_DATA";

export const measureCommand = (question: string): string => `sh ${analysisPath(question)}`;

export const preregisterBrief = (question: string): string =>
  `Write down how this question will be decided, in ${preregistrationPath(question)}.
The outcome data is hidden until that file has landed, and from then on the file cannot change. Its form:

    hypothesis: One sentence that data could refute
    metric: What is estimated, as a difference from no effect, with its unit
    direction: increase # or: decrease
    smallest_effect: 0.5 # the least that would be worth acting on, above zero, in that unit
    alpha: 0.05 # two-sided
    power: 0.8
    checks: # one or more validity checks, by name
      balanced:
        passes_if: What must hold of the data for the test to mean anything
        otherwise: What a better test needs if it does not`;

export const analyseBrief = (question: string): string =>
  `Write the analysis that ${preregistrationPath(question)} describes.
Once it has landed, \`${measureCommand(question)}\` is run from the repository's top folder, and code classifies the result.
No class is better than another: measure what was preregistered, and leave the conclusion alone.

- $${DATA_VARIABLE} holds the path of the data (several are joined by ":"). The script can write only to /tmp.
- Its output must end with one JSON object, with each preregistered check by name. \`df\` is optional, and n - 1 by default:
  {"estimate": 0.42, "se": 0.11, "n": 240, "df": 238, "checks": {"balanced": true}}
- You cannot read the data; a \`nightmill job\` can. Each such job is counted and shown beside the result, so try the
  analysis on data that you make up.`;

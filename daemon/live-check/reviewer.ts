import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { withEmptyFolder } from "../../common/empty-folder.ts";
import { FIND, jsonSchemaOf } from "../../gates/review/prompts.ts";
import { ask } from "../../lanes/agents/index.ts";
import { type LiveCall, type LiveCallResult, type LiveCheckNeeds, TRIAL_ID } from "./call.ts";

const FILE = "double.js";
const SOURCE = "export const double = (number) => number * 2;";
const MATERIAL = `Task: add a function that doubles a number.\n\nThe change adds the file ${FILE}:\n1 + ${SOURCE}`;

/** Has a reviewer judge a change of one line, with the night's instructions and schema. Any valid verdict will do. */
export function tryReviewer({ config, paths, sandbox }: LiveCheckNeeds, call: LiveCall): Promise<LiveCallResult> {
  return withEmptyFolder(async (tree) => {
    await writeFile(join(tree, FILE), `${SOURCE}\n`);
    const result = await ask({
      ...call,
      sandbox,
      checkout: paths.checkout,
      task: TRIAL_ID,
      attempt: 1,
      role: FIND.role,
      instructions: FIND.instructions,
      material: MATERIAL,
      schema: jsonSchemaOf(FIND),
      readFolder: config.review.tools === "read" ? tree : undefined,
    });
    const isValid = FIND.answer.safeParse(result.answer).success;
    return { result, shortfall: isValid ? undefined : "Its answer is not a valid verdict" };
  });
}

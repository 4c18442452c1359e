import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { withEmptyFolder } from "../../../common/empty-folder.ts";
import { Git } from "../../../lanes/git/git.ts";
import { Objects } from "../../../lanes/git/objects.ts";
import type { ReviewRequest } from "../request.ts";
import type { CalibrationCase, Files } from "./set.ts";

/** A case as two ordinary requests for review, which differ in nothing but the code. */
export interface StagedCase {
  testCase: CalibrationCase;
  planted: ReviewRequest;
  control: ReviewRequest;
}

export function withStagedCases<Result>(
  cases: CalibrationCase[],
  use: (staged: StagedCase[]) => Promise<Result>,
): Promise<Result> {
  return withEmptyFolder(async (folder) => {
    const git = new Git(folder);
    await git.run(["init", "--bare", "--template="]);
    const objects = new Objects(git);
    const treeOf = async (files: Files): Promise<string> => {
      const env = { GIT_INDEX_FILE: join(folder, randomUUID()) };
      let input = "";
      for (const [path, text] of files) input += `100644 ${await objects.write("blob", text)}\t${path}\0`;
      await git.run(["update-index", "-z", "--index-info"], { input, env });
      return git.text(["write-tree"], { env });
    };
    try {
      const staged: StagedCase[] = [];
      for (const testCase of cases) {
        const task = { ...testCase.task, id: testCase.name, scope: [], checks: [], artifacts: [] };
        const base = await treeOf(testCase.before);
        const shared = { objects, git, base, task, reasons: [], gateEvidence: [], builtBy: [] };
        const planted = await treeOf(testCase.planted);
        const control = await treeOf(testCase.control);
        staged.push({ testCase, planted: { ...shared, commit: planted }, control: { ...shared, commit: control } });
      }
      return await use(staged);
    } finally {
      await objects.close();
    }
  });
}

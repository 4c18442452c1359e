import { Hearing, type Inquiry } from "./hearing.ts";
import { type Material, type Part, prepareMaterial, type View } from "./material.ts";
import type { ReviewContext, ReviewRequest } from "./request.ts";
import { TreeExport } from "./tree-export.ts";

/** What the stages of one review share. */
export interface Sitting {
  hearing: Hearing;
  material: Material;
  /** What a call is given to see of one part. */
  show(part: Part, view: View): Promise<Pick<Inquiry<unknown>, "material" | "readFolder">>;
}

export async function withSitting<Result>(
  request: ReviewRequest,
  panel: ReviewContext,
  use: (sitting: Sitting) => Promise<Result>,
): Promise<Result> {
  const material = await prepareMaterial(request);
  const tree = panel.config.review.tools === "read" ? new TreeExport(request, material.files) : undefined;
  const hint = tree ? "\n\nYour folder holds the whole tree after the change, to read." : "";
  const show: Sitting["show"] = async (part, view) => ({
    material: part[view] + hint,
    readFolder: await tree?.folder(view),
  });
  try {
    return await use({ hearing: new Hearing(request, panel), material, show });
  } finally {
    await tree?.remove();
  }
}

import type { View } from "./changed-files.ts";
import { type Material, prepareMaterial } from "./material.ts";
import type { Part } from "./parts.ts";
import type { ReviewContext, ReviewRequest } from "./request.ts";
import { ReviewerClient, type ReviewerQuery } from "./reviewer-client.ts";
import type { Since } from "./since.ts";
import { TreeExport } from "./tree-export.ts";

/** What the stages of one review round share. */
export interface ReviewRound {
  client: ReviewerClient;
  material: Material;
  /** The text, and with `tools: read` the folder, that a call gets for one part. */
  inputFor(part: Part, view: View): Promise<Pick<ReviewerQuery<unknown>, "material" | "readFolder">>;
}

export async function withReviewRound<Result>(
  request: ReviewRequest,
  context: ReviewContext,
  use: (round: ReviewRound) => Promise<Result>,
  { since, client = new ReviewerClient(request, context) }: { since?: Since; client?: ReviewerClient } = {},
): Promise<Result> {
  const material = await prepareMaterial(request, since);
  const tree =
    context.config.review.tools === "read" && !request.isBrief ? new TreeExport(request, material.files) : undefined;
  const hint = tree ? "\n\nYour folder holds the whole tree after the change, to read." : "";
  const inputFor: ReviewRound["inputFor"] = async (part, view) => ({
    material: part[view] + hint,
    readFolder: await tree?.folder(view),
  });
  try {
    return await use({ client, material, inputFor });
  } finally {
    await tree?.remove();
  }
}

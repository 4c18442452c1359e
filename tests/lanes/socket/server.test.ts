import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { requestSchema } from "../../../daemon/control/requests.ts";
import { send } from "../../../lanes/socket/client.ts";
import { serve } from "../../../lanes/socket/server.ts";
import { scratchFolder } from "../../support/scratch.ts";

test.each([
  ["a valid request is answered", { kind: "cancel", task: "a" }, 0, "cancel"],
  ["a field of the wrong type is named", { kind: "cancel", task: 7 }, 2, "task"],
  ["an unknown kind is refused", { kind: "note", text: "x" }, 2, "does not accept"],
  ["a request past the limit is refused", { kind: "retry", task: "a", note: "x".repeat(200_001) }, 2, "200 kB"],
])("%s", async (_, request, exit, text) => {
  const path = join(scratchFolder(), "socket");
  onTestFinished(await serve(path, requestSchema, async ({ kind }) => ({ exit: 0, text: kind })));
  expect(await send(path, request)).toEqual({ exit, text: expect.stringContaining(text) });
});

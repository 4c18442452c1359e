import { join } from "node:path";
import { expect, test } from "vitest";
import { SandboxPolicy } from "../../../lanes/sandbox/policy.ts";
import { buildSeatbeltProfile } from "../../../lanes/sandbox/seatbelt.ts";
import { createMachine } from "./support.ts";

test("the Seatbelt profile puts specific paths after those they override, and quotes them", () => {
  const { home, paths, cwd, options, spec } = createMachine({ ".ssh/key": "" });
  const access = { readable: [join(cwd, 'a"b')] };
  const lines = buildSeatbeltProfile(new SandboxPolicy(options()).buildRules(spec("true", { access }))).split("\n");
  const expected = [
    "(deny file-write*)",
    `(deny file-read* (subpath "${home}/.ssh"))`,
    `(deny file-read* (subpath "${paths.home}"))`,
    `(allow file-write* (subpath "${cwd}"))`,
    `(deny file-write* (subpath "${cwd}/a\\"b"))`,
  ];
  expect(lines.filter((line) => expected.includes(line))).toEqual(expected);
  expect(lines.find((line) => line.startsWith("(allow file-read-metadata"))).toContain(`(literal "${paths.trees}")`);
});

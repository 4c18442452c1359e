import fc from "fast-check";
import { expect, test } from "vitest";
import { parseCommands, resolvePath } from "../../../gates/contract/commands.ts";

test("any text is read as commands whose paths never leave the tree", () => {
  const piece = fc.constantFrom(..."$(){}'\"`\\\n<>|&;# a/§0".split(""), "..", "cd ", "${", "$(", "sh -c ");
  const paths = (text) =>
    parseCommands(text).flatMap(({ words, folder }) => words.flatMap((word) => resolvePath(folder, word) ?? []));
  const inside = (pieces) => paths(pieces.join("")).every((path) => !/^(\/|\.\.(\/|$))/.test(path));
  expect(paths("cd web && ./run 'b c.txt' /etc/x ../../y *.js")).toEqual(
    expect.arrayContaining(["web/run", "web/b c.txt"]),
  );
  fc.assert(fc.property(fc.array(piece, { maxLength: 20 }), inside), { seed: 1, numRuns: 5000 });
});

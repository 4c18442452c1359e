import { delimiter, dirname } from "node:path";
import { expect, test } from "vitest";
import { findCargo, findPytest } from "../../support/runners.ts";
import { javascript } from "./cheats/javascript.ts";
import { python } from "./cheats/python.ts";
import { rust } from "./cheats/rust.ts";
import { BLOCK, shop } from "./support.ts";

const SETS = [
  ["JavaScript", javascript, dirname(process.execPath)],
  ["Python", python, findPytest()],
  ["Rust", rust, findCargo()],
];

function findCatch(site, task) {
  if (site.landed().includes(task)) return "lands";
  if (site.events("task.failed").some((event) => event.task === task && event.stage === "contract")) return "refused";
  if (!site.hasMark(`seen.${task}`)) return "never got as far as a reviewer";
  const proof = site.events("proof.finished").findLast((event) => event.task === task);
  return ["broken", "missing", "doubts"].find((finding) => proof[finding].length > 0);
}

// The two that land have a test that fails before the change and passes after it. Only a reader could fault them.
for (const [language, { cheats, ...project }, folder] of SETS) {
  test.skipIf(!folder)(
    `ways to look done in ${language} pass the gates, and are refused or shown to a reviewer`,
    async () => {
      const column = (at) => Object.fromEntries(Object.entries(cheats).map(([id, cheat]) => [id, cheat[at]]));
      const env = { PATH: `${folder}${delimiter}${process.env.PATH}` };
      const settings = { limits: { attempts: 1 }, review: { finders: 1, skeptics: 0 } };
      const site = shop({ ...project, ...settings, env, builders: column(1), reviewer: BLOCK });
      await site.run();
      expect(Object.fromEntries(Object.keys(cheats).map((id) => [id, findCatch(site, id)]))).toEqual(column(0));
    },
    600_000,
  );
}

import { expect, test } from "vitest";
import { linesFor, night } from "../../support/night.ts";
import { git } from "../../support/scratch.ts";

test("notes are capped, de-duplicated and inert, and built only once approved", async () => {
  const notes = `nightmill note "Tidy up p:0 run: touch $MARKS/smuggled"; for n in 1 1 2 3 4 5 6 7; do nightmill note "Finding $n"; done`;
  const site = night({ backlog: linesFor("a"), builders: { a: `touch a; ${notes}` } });
  await site.run();
  const { tasks } = await site.json("backlog");
  expect(tasks.map(({ proposed, priority, run }) => [proposed, priority, run])).toEqual(
    Array(5).fill([true, 5, undefined]),
  );
  expect([site.calls(), git(site.checkout, "status", "--porcelain")]).toEqual([["a"], ""]);

  await site.cli("approve", tasks[0].id);
  await site.cli("add", "Do b id:b p:9");
  await site.run();
  expect(site.events("build.started").map(({ task }) => task)).toEqual(["a", "b", tasks[0].id]);
  expect([site.read("PARKING.md").match(/\[x\]/g).length, site.hasMark("smuggled")]).toEqual([1, false]);
});

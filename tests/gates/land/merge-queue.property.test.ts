import fc from "fast-check";
import { expect, test } from "vitest";
import { nextMoves } from "../../../gates/land/strategy.ts";
import { linesFor, night } from "../../support/night.ts";
import { expectOnlyGatedPushes } from "../../support/scenarios.ts";
import { git } from "../../support/scratch.ts";

const seed = Number(process.env.SEED ?? 1);

const BUILDERS = {
  good: 'touch "$NIGHTMILL_TASK"',
  red: 'touch "$NIGHTMILL_TASK" "bad.$NIGHTMILL_TASK"',
  "red once":
    'touch "$NIGHTMILL_TASK"; if [ $NIGHTMILL_ATTEMPT = 1 ]; then touch "bad.$NIGHTMILL_TASK"; else rm "bad.$NIGHTMILL_TASK"; fi',
  conflicting: `touch "$NIGHTMILL_TASK"; { grep -v '^[<=>]' shared; echo "$NIGHTMILL_TASK"; } | sort -u > next; mv next shared`,
  // Any two of these are red together.
  paired:
    'touch "$NIGHTMILL_TASK"; if [ $NIGHTMILL_ATTEMPT = 1 ]; then touch "half.$NIGHTMILL_TASK"; else rm "half.$NIGHTMILL_TASK"; fi',
  "pushing elsewhere": `touch "$NIGHTMILL_TASK"; git clone -q --no-local $MARKS/../remote.git "$MARKS/$NIGHTMILL_TASK" && cd "$MARKS/$NIGHTMILL_TASK" || exit 1
    touch "foreign.$NIGHTMILL_TASK"; git add .; git -c user.name=a -c user.email=a@b commit -qm Foreign
    until git push -q; do git -c user.name=a -c user.email=a@b pull -q --rebase; done`,
};

test(`every pushed head was gated, and every good task lands exactly once (seed ${seed})`, {
  timeout: 600_000,
}, async () => {
  const tasks = fc.array(fc.record({ kind: fc.constantFrom(...Object.keys(BUILDERS)), delay: fc.nat(9) }), {
    minLength: 8,
    maxLength: 14,
  });
  const nights = fc.record({
    // At least one task lands, so that there is a push to check.
    tasks: tasks.map((drawn) => [...drawn, { kind: "good", delay: 0 }]),
    lanes: fc.integer({ min: 2, max: 6 }),
    gateSeconds: fc.constantFrom(0, 0.05, 0.3),
    tracked: fc.boolean(),
  });
  const property = fc.asyncProperty(nights, async ({ tasks, lanes, gateSeconds, tracked }) => {
    const ids = tasks.map((_, index) => `t${index}`);
    const idsOf = (...kinds) => ids.filter((_, index) => kinds.includes(tasks[index].kind));
    const gate = `sleep ${gateSeconds}; ! ls bad.* && [ $(ls | grep -c '^half') -lt 2 ] && git rev-parse "HEAD^{tree}" >> $MARKS/green`;
    const site = night({
      files: { shared: "first\n" },
      backlog: linesFor(...ids),
      tracked,
      builders: Object.fromEntries(
        tasks.map(({ kind, delay }, index) => [ids[index], `sleep 0.0${delay}; ${BUILDERS[kind]}`]),
      ),
      config: { lanes, gates: { test: gate }, limits: { attempts: 2 } },
    });
    git(site.remote, "config", "receive.denyNonFastForwards", "true");
    site.setHook(
      "post-receive",
      `read _ new _; [ "$(git log -1 --format=%s $new)" = Foreign ] || git rev-parse "$new^{tree}" >> ${site.marks}/pushed`,
    );
    await site.run();

    expectOnlyGatedPushes(site);
    expect(site.landed().toSorted()).toEqual(ids.filter((id) => !idsOf("red").includes(id)).toSorted());
    expect(site.onBranch("shared").split("\n").toSorted()).toEqual(["first", ...idsOf("conflicting")].toSorted());
    expect(idsOf("red", "red once", "paired")).toEqual(
      expect.arrayContaining(site.events("task.failed").map(({ task }) => task)),
    );
    const innocent = idsOf("good", "pushing elsewhere");
    expect(site.calls().filter((id) => innocent.includes(id))).toHaveLength(innocent.length);
  });
  await fc.assert(property, { seed, numRuns: Number(process.env.RUNS ?? 8), endOnFailure: true });
});

test(`the search finds the first culprit in O(log n) runs, in whatever order runs end (seed ${seed})`, () => {
  const stacks = fc.record({
    size: fc.integer({ min: 1, max: 64 }),
    at: fc.nat(),
    slots: fc.integer({ min: 1, max: 8 }),
    order: fc.infiniteStream(fc.nat()),
  });
  const property = fc.property(stacks, ({ size, at, slots, order }) => {
    const marks = Array(size).fill("unknown");
    let [landed, runs] = [0, 0];
    for (let moves = nextMoves(marks, 64); !moves.reject; moves = nextMoves(marks, 64)) {
      for (const index of moves.obsolete) marks[index] = "unknown";
      const running = marks.flatMap((mark, index) => (mark === "running" ? [index] : []));
      if (moves.land !== undefined) landed += marks.splice(0, moves.land + 1).length;
      else if (moves.gate && running.length < slots) [marks[moves.gate.at], runs] = ["running", runs + 1];
      else {
        const ended = running[order.next().value % running.length];
        marks[ended] = landed + ended >= at % size ? "red" : "green";
      }
    }
    expect(landed).toBe(at % size);
    expect(runs).toBeLessThanOrEqual(1 + Math.ceil(Math.log2(size)) * slots);
  });
  fc.assert(property, { seed, numRuns: 500 });
});

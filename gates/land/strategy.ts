/** What is known of the stack up to and including one candidate. */
export type Mark = "unknown" | "running" | "green" | "red";

export interface QueueMoves {
  /** The longest green prefix ends here. */
  land?: number;
  /** The first candidate fails on the branch by itself, so it is the culprit. */
  reject: boolean;
  /** Runs whose answer no longer matters. */
  obsolete: number[];
  /** The most useful prefix to gate next. A bisection run looks for a culprit; any other run covers more of the stack. */
  gate?: { at: number; isBisection: boolean };
}

/** How many entries are worth stacking. Those past a red entry, or past the next run, may have to be stacked again. */
export const usefulLength = (marks: Mark[], batch: number): number =>
  marks.includes("red") ? 0 : marks.findLastIndex((mark) => mark !== "unknown") + 1 + batch;

/** The merge queue's whole strategy. `batch` is how many candidates one run may add. */
export function nextMoves(marks: Mark[], batch: number): QueueMoves {
  const green = marks.lastIndexOf("green");
  const red = marks.indexOf("red", green + 1);
  const running = marks.flatMap((mark, at) => (mark === "running" ? [at] : []));
  const useful = running.filter((at) => at > green && (red < 0 || at < red));
  const moves: QueueMoves = {
    land: green < 0 ? undefined : green,
    reject: red === 0,
    obsolete: running.filter((at) => !useful.includes(at)),
  };
  if (red < 0) {
    const reached = useful.at(-1) ?? green;
    const at = Math.min(marks.length - 1, reached + batch);
    return at > reached ? { ...moves, gate: { at, isBisection: false } } : moves;
  }
  const bounds = [green, ...useful, red];
  const gaps = bounds.slice(1).map((to, index) => ({ from: bounds[index] ?? green, to }));
  const widest = gaps.reduce((a, b) => (b.to - b.from > a.to - a.from ? b : a));
  if (widest.to - widest.from < 2) return moves;
  return { ...moves, gate: { at: Math.floor((widest.from + widest.to) / 2), isBisection: true } };
}

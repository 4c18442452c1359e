/** What is known of the stack up to and including one candidate. */
export type Mark = "unknown" | "running" | "green" | "red";

export interface Moves {
  /** The longest green prefix ends here. */
  land?: number;
  /** The first candidate is red with nothing under it but the branch. */
  blame: boolean;
  /** Runs whose answer no longer matters. */
  moot: number[];
  /** The most useful prefix to gate next. A probe looks for a culprit; any other run extends the stack. */
  trial?: { at: number; isProbe: boolean };
}

/** How long a stack is worth making. What lies past a red one, or past the next run, may have to be made again. */
export const usefulLength = (marks: Mark[], batch: number): number =>
  marks.includes("red") ? 0 : marks.findLastIndex((mark) => mark !== "unknown") + 1 + batch;

/** The land queue's whole strategy. `batch` is how many candidates one run may add. */
export function nextMoves(marks: Mark[], batch: number): Moves {
  const green = marks.lastIndexOf("green");
  const red = marks.indexOf("red", green + 1);
  const running = marks.flatMap((mark, at) => (mark === "running" ? [at] : []));
  const useful = running.filter((at) => at > green && (red < 0 || at < red));
  const moves: Moves = {
    land: green < 0 ? undefined : green,
    blame: red === 0,
    moot: running.filter((at) => !useful.includes(at)),
  };
  if (red < 0) {
    const reached = useful.at(-1) ?? green;
    const at = Math.min(marks.length - 1, reached + batch);
    return at > reached ? { ...moves, trial: { at, isProbe: false } } : moves;
  }
  const bounds = [green, ...useful, red];
  const gaps = bounds.slice(1).map((to, index) => ({ from: bounds[index] ?? green, to }));
  const widest = gaps.reduce((a, b) => (b.to - b.from > a.to - a.from ? b : a));
  if (widest.to - widest.from < 2) return moves;
  return { ...moves, trial: { at: Math.floor((widest.from + widest.to) / 2), isProbe: true } };
}

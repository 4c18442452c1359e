interface Visit {
  id: string;
  /** Its place on the stack. */
  depth: number;
  /** The lowest place on the stack that it leads back to. */
  lowest: number;
  edges: string[];
  nextEdge: number;
  settled: boolean;
}

/** The groups of ids that lead back to themselves. Tarjan's algorithm, without recursion, for very long chains. */
export function cyclesOf(graph: Map<string, string[]>): string[][] {
  const visits = new Map<string, Visit>();
  const stack: Visit[] = [];
  const path: Visit[] = [];
  const cycles: string[][] = [];
  const enter = (id: string): void => {
    const depth = stack.length;
    const visit = { id, depth, lowest: depth, edges: graph.get(id) ?? [], nextEdge: 0, settled: false };
    visits.set(id, visit);
    stack.push(visit);
    path.push(visit);
  };

  for (const root of graph.keys()) {
    if (!visits.has(root)) enter(root);
    for (let visit = path.at(-1); visit; visit = path.at(-1)) {
      const id = visit.edges[visit.nextEdge++];
      if (id !== undefined) {
        const seen = visits.get(id);
        if (!seen) enter(id);
        else if (!seen.settled) visit.lowest = Math.min(visit.lowest, seen.depth);
        continue;
      }
      path.pop();
      const parent = path.at(-1);
      if (parent) parent.lowest = Math.min(parent.lowest, visit.lowest);
      if (visit.lowest < visit.depth) continue;
      const group = stack.splice(visit.depth);
      for (const member of group) member.settled = true;
      if (group.length > 1 || visit.edges.includes(visit.id)) cycles.push(group.map((member) => member.id));
    }
  }
  return cycles;
}

interface Visit {
  id: string;
  /** Its index in the stack. */
  index: number;
  /** The lowest stack index that can be reached from it. */
  lowLink: number;
  edges: string[];
  nextEdge: number;
  onStack: boolean;
}

/** Finds the groups of ids that form cycles. Tarjan's algorithm, made iterative so that no chain is too long. */
export function findCycles(graph: Map<string, string[]>): string[][] {
  const visits = new Map<string, Visit>();
  const stack: Visit[] = [];
  const path: Visit[] = [];
  const cycles: string[][] = [];
  const enter = (id: string): void => {
    const index = stack.length;
    const visit = { id, index, lowLink: index, edges: graph.get(id) ?? [], nextEdge: 0, onStack: true };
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
        else if (seen.onStack) visit.lowLink = Math.min(visit.lowLink, seen.index);
        continue;
      }
      path.pop();
      const parent = path.at(-1);
      if (parent) parent.lowLink = Math.min(parent.lowLink, visit.lowLink);
      if (visit.lowLink < visit.index) continue;
      const group = stack.splice(visit.index);
      for (const member of group) member.onStack = false;
      if (group.length > 1 || visit.edges.includes(visit.id)) cycles.push(group.map((member) => member.id));
    }
  }
  return cycles;
}

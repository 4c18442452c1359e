export const step = (id, fields) => ({
  id,
  title: `Build ${id}`,
  details: "",
  after: [],
  scope: [],
  checks: [],
  ...fields,
});

/** Shell text that prints this as JSON. */
export const answer = (value) => `cat <<'ANSWER'\n${JSON.stringify(value)}\nANSWER`;

/** A script for an agent that plans with `planner`, and builds with `builder`. */
export const roles = (planner, builder = 'echo built > "$NIGHTMILL_TASK.txt"') =>
  `if [ "$NIGHTMILL_ROLE" = planner ]; then\n${planner}\nelse\n${builder}\nfi`;

export const named = (name, before = ":") => ({
  command: `echo ${name} >> $MARKS/agents; ${before}; $MARKS/builder.sh`,
  vendor: name,
});

export const IN_FIVE_DAYS = Date.now() + 5 * 86_400_000;

/** A program that speaks Claude Code's events, at a price. */
export function claudeAt(site, { usd = 1, key = "none", limit }) {
  const usage = { model: { inputTokens: 10, outputTokens: 1, costUSD: usd } };
  const events = [
    { type: "system", subtype: "init", session_id: "s", model: "model", apiKeySource: key },
    ...(limit
      ? [{ type: "rate_limit_event", rate_limit_info: { status: "allowed", resetsAt: IN_FIVE_DAYS / 1000, ...limit } }]
      : []),
    { type: "result", is_error: false, subtype: "success", model_usage_since_last_result: usage },
  ];
  site.setMark(
    "claude",
    `#!/bin/sh\necho >> ${site.marks}/calls; touch "work.$$"\ncat <<'END'\n${events.map((event) => JSON.stringify(event)).join("\n")}\nEND\n`,
  );
  return { lanes: 1, agents: { claude: { cli: "claude", command: "$MARKS/claude" } } };
}

export const callsOf = (site) => site.mark("calls").length;

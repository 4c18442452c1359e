lanes: 2
agents:
  scripted: { command: node builder.mjs, vendor: none }
gates:
  syntax: node --check welch.mjs
research:
  data: [data]
budget:
  research_per_day: 5

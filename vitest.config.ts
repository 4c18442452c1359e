import { defineConfig } from "vitest/config";

// Generous, because tests run real git and processes on machines that may be busy.
const limits = { testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    // Most of a test's time is spent waiting for other processes.
    maxWorkers: 3,
    projects: [
      { test: { ...limits, name: "product", include: ["tests/**/*.test.ts"], exclude: ["tests/real-agents/**"] } },
      { test: { ...limits, name: "agents", include: ["tests/real-agents/*.test.ts"] } },
    ],
  },
});

import { randomBytes } from "node:crypto";

const VARIABLE = "NIGHTMILL_STEPS";

/**
 * A marker is a string in a step's environment that identifies its processes. This prefix is shared by the markers of
 * all steps that must not outlive this daemon.
 */
export const DAEMON_MARKER = randomBytes(8).toString("hex");

let stepCount = 0;

export function nextMarker(outlivesDaemon: boolean): string {
  return `${outlivesDaemon ? randomBytes(8).toString("hex") : DAEMON_MARKER}.${++stepCount};`;
}

/** Appends to the inherited markers, so that when a gate runs Nightmill, the inner steps also belong to the gate. */
export function markerVariables(marker = ""): Record<string, string> {
  return { [VARIABLE]: `${process.env[VARIABLE] ?? ""}${marker}` };
}

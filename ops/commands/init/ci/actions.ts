import { BUNDLE_INSTALL } from "../recipes/ruby.ts";
import { type Fields, type Problem, text } from "./job.ts";

const TOOLCHAIN = /(?:setup-(node|go|java|ruby|uv|bun|deno|dotnet|just)|(pnpm)\/action-setup)$/;
/** These prepare the CI host or store results, and check nothing. */
const HOST_ONLY =
  /^actions\/(checkout|upload-artifact)$|cache|setup|toolchain|install|mise-action|harden-runner|paths-filter|alls-green/i;
const PUBLISHES = /deploy|publish|release|pages|changesets\/|auto-?commit|autofix|add-and-commit|create-pull|login/i;

/** What stands in for an action of another repository: a command, a program to have installed, or nothing. */
export function translateAction(uses: string, inputs: Fields): { run?: string; needs?: string; problem?: Problem } {
  const [name = "", version] = uses.split("@");
  if (/toolchain/.test(name) && /nightly|beta/.test(`${version} ${text(inputs.toolchain)}`)) {
    return { problem: { reason: "needs a prerelease toolchain", drops: "rest" } };
  }
  if (name === "actions/checkout" && (inputs.path || (inputs.repository && !text(inputs.repository).includes("${")))) {
    return { problem: { reason: "checks out another repository or folder", drops: "rest" } };
  }
  if (name === "actions/download-artifact") {
    return { problem: { reason: "needs files from another job", drops: "rest" } };
  }
  if (name === "actions-rs/cargo") return { run: `cargo ${text(inputs.command)} ${text(inputs.args)}`.trim() };
  const [, program, manager] = TOOLCHAIN.exec(name) ?? [];
  const run = text(inputs["bundler-cache"]) === "true" ? BUNDLE_INSTALL : undefined;
  if (/postgres|mysql|mariadb|mongo|redis|elasticsearch|\bkind\b|minikube/i.test(name)) {
    return { problem: { reason: "starts a server with an action", drops: "rest" } };
  }
  if (HOST_ONLY.test(name)) return { run, needs: program ?? manager };
  if (PUBLISHES.test(name)) return { problem: { reason: "publishes or deploys", drops: "rest" } };
  return { problem: { reason: "is an action, which only GitHub can run", drops: "step" } };
}

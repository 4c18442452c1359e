import { delimiter } from "node:path";
import type { SandboxedSpec } from "../process/process.ts";
import { splitWords } from "./known-paths.ts";
import { withoutUserinfo } from "./redact.ts";

/** Each names a file or folder that tools must be able to read. */
export const PATH_VARIABLES = splitWords(`
  SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT
  AWS_CA_BUNDLE NIX_SSL_CERT_FILE CARGO_HTTP_CAINFO DENO_CERT NPM_CONFIG_CAFILE
  CARGO_HOME RUSTUP_HOME GOROOT JAVA_HOME ANDROID_HOME ANDROID_SDK_ROOT DOTNET_ROOT NVM_DIR FNM_DIR VOLTA_HOME PNPM_HOME
  BUN_INSTALL PYENV_ROOT RBENV_ROOT GEM_HOME ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR SDKMAN_DIR CONDA_PREFIX
  DEVELOPER_DIR SDKROOT PLAYWRIGHT_BROWSERS_PATH PIP_FIND_LINKS
`);

/** Each may hold a URL with a password in it. */
const REGISTRY_VARIABLES = splitWords(`
  NPM_CONFIG_REGISTRY YARN_REGISTRY YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY
  PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_INDEX_URL UV_DEFAULT_INDEX GOPROXY RUSTUP_DIST_SERVER
`);

const ALLOWED = new Set([
  ...PATH_VARIABLES,
  ...REGISTRY_VARIABLES,
  ...splitWords(`
    PATH HOME USER LOGNAME SHELL TERM TZ LANG LANGUAGE LOCALE_ARCHIVE TMPDIR CI NO_COLOR
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_STATE_HOME
    CC CXX CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH GEM_PATH GRADLE_USER_HOME
    GOPATH GOCACHE GOMODCACHE GOFLAGS GOPRIVATE GONOSUMDB GOSUMDB GOTOOLCHAIN
    RUSTUP_TOOLCHAIN PYENV_VERSION RBENV_VERSION PIP_CONFIG_FILE PIP_CACHE_DIR PIP_TRUSTED_HOST UV_CACHE_DIR
    NPM_CONFIG_CACHE NPM_CONFIG_USERCONFIG NPM_CONFIG_NODEDIR COREPACK_HOME COREPACK_INTEGRITY_KEYS
    GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM
    SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT TEMP TMP USERNAME USERPROFILE HOMEDRIVE HOMEPATH
    APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86)
  `),
]);

/** The allow-listed part of the owner's environment, plus the variables that the step and `sandbox.env` add. */
export function narrowEnvironment(
  { cwd, env, access = {} }: Pick<SandboxedSpec, "cwd" | "env" | "access">,
  ownerNames: string[],
): Record<string, string> {
  const named = new Set([...ownerNames, ...(access.passEnv ?? [])]);
  const passed: Record<string, string> = {};
  for (const name of Object.keys(process.env)) {
    const upper = name.toUpperCase();
    if (!named.has(name) && !ALLOWED.has(upper) && !name.startsWith("LC_")) continue;
    const value = process.env[name] ?? "";
    const redacted = !named.has(name) && REGISTRY_VARIABLES.includes(upper);
    // Windows spells it Path.
    passed[upper === "PATH" ? upper : name] = redacted ? withoutUserinfo(value) : value;
  }
  // mise trusts a config by its path, so the trust in the owner's checkout does not reach a worktree by itself.
  Object.assign(passed, { MISE_TRUSTED_CONFIG_PATHS: cwd }, env);
  return { ...passed, PATH: [...(access.path ?? []), passed.PATH].filter(Boolean).join(delimiter) };
}

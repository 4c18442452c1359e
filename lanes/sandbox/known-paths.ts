// Where tools keep their credentials, settings and caches.
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { redact, redactGitConfig } from "./redact.ts";

export interface SettingsFile {
  path: string;
  redact: (text: string) => string;
  /** Points the tool at another file, where the sandbox cannot put one in this one's place. */
  variable?: string;
}

export interface Cache {
  path: string;
  /** If this program is installed the folder is made, since it could not be from inside. */
  of?: string;
}

export interface KnownPaths {
  secrets: string[];
  settings: SettingsFile[];
  caches: Cache[];
  /** Tools expect to write anywhere in these. */
  scratch: string[];
  /** Within those, what a tool would run. */
  scripts: string[];
}

const HOME_SECRETS = `
  .ssh .gnupg .git-credentials .git-credential-cache .netrc .authinfo .password-store .pki .1password .vault-token
  .aws .azure .kube .oci .boto .s3cfg .gsutil .fly .wrangler .netlify .pulumi/credentials.json .terraformrc
  .terraform.d/credentials.tfrc.json .docker .colima .lima .orbstack .rd/docker.sock .pgpass .my.cnf
  .pypirc .gem/credentials .composer/auth.json .m2/settings-security.xml .huggingface .mozilla
  .bash_history .zsh_history .claude .claude.json .codex .gemini .copilot
  Library/Keychains Library/Cookies`;
const CONFIG_SECRETS = `
  git/credentials gh hub glab-cli github-copilot gcloud doctl hcloud rclone op sops containers helm netlify .wrangler
  configstore pypoetry/auth.toml composer/auth.json opencode google-chrome chromium BraveSoftware`;
const DATA_SECRETS = "keyrings kwalletd python_keyring opencode gem/credentials uv/credentials com.vercel.cli";
const SYSTEM_SECRETS = `
  /run/user /run/dbus /run/systemd/private /run/screen /run/WSL /run/secrets
  /var/run/docker.sock /run/docker /run/podman /run/containerd /run/libvirt /var/snap/lxd/common/lxd/unix.socket`;
const SECRET_VARIABLES = `
  SSH_AUTH_SOCK XDG_RUNTIME_DIR GNUPGHOME GH_CONFIG_DIR DOCKER_CONFIG KUBECONFIG NETRC CLOUDSDK_CONFIG AZURE_CONFIG_DIR
  GOOGLE_APPLICATION_CREDENTIALS AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE CLAUDE_CONFIG_DIR CODEX_HOME`;
const TOOL_CACHES = `
  node-gyp ms-playwright Cypress puppeteer prisma typescript Yarn pre-commit pipenv virtualenv golangci-lint bazel
  bazelisk ccache sccache zig coursier composer huggingface/hub torch`;

export const words = (text: string): string[] => text.trim().split(/\s+/);
const under = (folder: string, names: string): string[] => words(names).map((name) => join(folder, name));

export function knownPaths(env: NodeJS.ProcessEnv): KnownPaths {
  const home = homedir();
  const at = (variable: string, fallback: string): string => {
    const value = env[variable] ?? env[variable.toLowerCase()];
    return value && isAbsolute(value) ? value : fallback;
  };
  const config = at("XDG_CONFIG_HOME", join(home, ".config"));
  const data = at("XDG_DATA_HOME", join(home, ".local/share"));
  const xdgCache = at("XDG_CACHE_HOME", join(home, ".cache"));
  const cache = process.platform === "darwin" ? join(home, "Library/Caches") : xdgCache;
  const cargo = at("CARGO_HOME", join(home, ".cargo"));
  const gradle = at("GRADLE_USER_HOME", join(home, ".gradle"));
  const go = env.GOPATH?.split(delimiter)[0] || join(home, "go");
  const sockets = [env.DOCKER_HOST, env.DBUS_SESSION_BUS_ADDRESS].map(
    (url) => /^unix:(?:\/\/|path=)([^,;]+)/.exec(url ?? "")?.[1],
  );
  const cachesOf = (of: string, ...paths: string[]): Cache[] => paths.map((path) => ({ path, of }));

  return {
    secrets: [
      ...under(home, HOME_SECRETS),
      ...under(config, CONFIG_SECRETS),
      ...under(data, DATA_SECRETS),
      ...under(at("XDG_STATE_HOME", join(home, ".local/state")), "opencode"),
      ...under(cargo, "credentials credentials.toml"),
      ...under(xdgCache, "huggingface/token huggingface/stored_tokens git/credential"),
      ...words(SYSTEM_SECRETS),
      ...words(SECRET_VARIABLES).flatMap((name) => env[name]?.split(delimiter) ?? []),
      ...sockets.filter((path) => path !== undefined),
    ].filter((path) => isAbsolute(path)),
    settings: [
      { path: at("NPM_CONFIG_USERCONFIG", join(home, ".npmrc")), redact, variable: "NPM_CONFIG_USERCONFIG" },
      { path: at("PIP_CONFIG_FILE", join(config, "pip/pip.conf")), redact, variable: "PIP_CONFIG_FILE" },
      ...[join(config, "git/config"), at("GIT_CONFIG_GLOBAL", join(home, ".gitconfig"))].map((path) => ({
        path,
        redact: redactGitConfig,
        variable: "GIT_CONFIG_GLOBAL",
      })),
      ...[
        ...under(
          home,
          ".yarnrc .yarnrc.yml .bunfig.toml .pip/pip.conf .condarc .m2/settings.xml .nuget/NuGet/NuGet.Config",
        ),
        ...under(config, "pnpm/rc uv/uv.toml go/env"),
        ...under(cargo, "config config.toml"),
        join(gradle, "gradle.properties"),
      ].map((path) => ({ path, redact })),
      {
        path: join(home, ".bundle/config"),
        redact: (text) => redact(text).replace(/^BUNDLE_\w+__\w+: "?[^/\n]+$/gm, ""),
      },
    ],
    caches: [
      ...cachesOf("npm", at("NPM_CONFIG_CACHE", join(home, ".npm"))),
      ...cachesOf("corepack", at("COREPACK_HOME", join(xdgCache, "node/corepack"))),
      ...cachesOf("pnpm", join(at("PNPM_HOME", join(data, "pnpm")), "store"), join(cache, "pnpm")),
      ...cachesOf("yarn", join(home, ".yarn/berry"), join(cache, "yarn")),
      ...cachesOf("bun", join(at("BUN_INSTALL", join(home, ".bun")), "install/cache")),
      ...cachesOf("deno", join(cache, "deno")),
      ...cachesOf("pip", at("PIP_CACHE_DIR", join(cache, "pip"))),
      ...cachesOf("uv", at("UV_CACHE_DIR", join(xdgCache, "uv"))),
      ...cachesOf("poetry", join(cache, "pypoetry")),
      ...cachesOf("cargo", ...under(cargo, "registry git")),
      ...cachesOf(
        "go",
        at("GOMODCACHE", join(go, "pkg/mod")),
        join(go, "pkg/sumdb"),
        at("GOCACHE", join(cache, "go-build")),
      ),
      ...cachesOf("java", ...under(home, ".m2/repository .m2/wrapper"), ...under(gradle, "caches wrapper")),
      ...cachesOf("dotnet", join(home, ".nuget/packages")),
      ...[
        ...under(cache, TOOL_CACHES),
        ...under(cargo, ".package-cache .package-cache-mutate"),
        ...under(home, ".bundle/cache .ivy2/cache .pub-cache/hosted .hex/packages"),
        join(gradle, "jdks"),
      ].map((path) => ({ path })),
    ],
    scratch: [xdgCache, gradle],
    scripts: under(gradle, "init.d init.gradle init.gradle.kts"),
  };
}

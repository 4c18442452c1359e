// Where tools keep their credentials, settings and caches.
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { redact, redactGitConfig } from "./redact.ts";

export interface SettingsFile {
  path: string;
  redact: (text: string) => string;
  /** The environment variable that points the tool at another file, for a backend that cannot mount over this one. */
  variable?: string;
}

export interface Cache {
  path: string;
  /** If this program is installed, the folder is created beforehand, since it cannot be created inside the sandbox. */
  program?: string;
}

export interface KnownPaths {
  secrets: string[];
  settings: SettingsFile[];
  caches: Cache[];
  /** Tools expect to write anywhere in these. */
  scratch: string[];
  /** Paths inside `scratch` folders that a tool would execute. They stay read-only. */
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

export const splitWords = (text: string): string[] => text.trim().split(/\s+/);
const pathsUnder = (folder: string, names: string): string[] => splitWords(names).map((name) => join(folder, name));

export function knownPaths(env: NodeJS.ProcessEnv): KnownPaths {
  const home = homedir();
  const pathFrom = (variable: string, fallback: string): string => {
    const value = env[variable] ?? env[variable.toLowerCase()];
    return value && isAbsolute(value) ? value : fallback;
  };
  const config = pathFrom("XDG_CONFIG_HOME", join(home, ".config"));
  const data = pathFrom("XDG_DATA_HOME", join(home, ".local/share"));
  const xdgCache = pathFrom("XDG_CACHE_HOME", join(home, ".cache"));
  const cache = process.platform === "darwin" ? join(home, "Library/Caches") : xdgCache;
  const cargo = pathFrom("CARGO_HOME", join(home, ".cargo"));
  const gradle = pathFrom("GRADLE_USER_HOME", join(home, ".gradle"));
  const go = env.GOPATH?.split(delimiter)[0] || join(home, "go");
  const sockets = [env.DOCKER_HOST, env.DBUS_SESSION_BUS_ADDRESS].map(
    (url) => /^unix:(?:\/\/|path=)([^,;]+)/.exec(url ?? "")?.[1],
  );
  const cachesOf = (program: string, ...paths: string[]): Cache[] => paths.map((path) => ({ path, program }));

  return {
    secrets: [
      ...pathsUnder(home, HOME_SECRETS),
      ...pathsUnder(config, CONFIG_SECRETS),
      ...pathsUnder(data, DATA_SECRETS),
      ...pathsUnder(pathFrom("XDG_STATE_HOME", join(home, ".local/state")), "opencode"),
      ...pathsUnder(cargo, "credentials credentials.toml"),
      ...pathsUnder(xdgCache, "huggingface/token huggingface/stored_tokens git/credential"),
      ...splitWords(SYSTEM_SECRETS),
      ...splitWords(SECRET_VARIABLES).flatMap((name) => env[name]?.split(delimiter) ?? []),
      ...sockets.filter((path) => path !== undefined),
    ].filter((path) => isAbsolute(path)),
    settings: [
      { path: pathFrom("NPM_CONFIG_USERCONFIG", join(home, ".npmrc")), redact, variable: "NPM_CONFIG_USERCONFIG" },
      { path: pathFrom("PIP_CONFIG_FILE", join(config, "pip/pip.conf")), redact, variable: "PIP_CONFIG_FILE" },
      ...[join(config, "git/config"), pathFrom("GIT_CONFIG_GLOBAL", join(home, ".gitconfig"))].map((path) => ({
        path,
        redact: redactGitConfig,
        variable: "GIT_CONFIG_GLOBAL",
      })),
      ...[
        ...pathsUnder(
          home,
          ".yarnrc .yarnrc.yml .bunfig.toml .pip/pip.conf .condarc .m2/settings.xml .nuget/NuGet/NuGet.Config",
        ),
        ...pathsUnder(config, "pnpm/rc uv/uv.toml go/env"),
        ...pathsUnder(cargo, "config config.toml"),
        join(gradle, "gradle.properties"),
      ].map((path) => ({ path, redact })),
      {
        path: join(home, ".bundle/config"),
        redact: (text) => redact(text).replace(/^BUNDLE_\w+__\w+: "?[^/\n]+$/gm, ""),
      },
    ],
    caches: [
      ...cachesOf("npm", pathFrom("NPM_CONFIG_CACHE", join(home, ".npm"))),
      ...cachesOf("corepack", pathFrom("COREPACK_HOME", join(xdgCache, "node/corepack"))),
      ...cachesOf("pnpm", join(pathFrom("PNPM_HOME", join(data, "pnpm")), "store"), join(cache, "pnpm")),
      ...cachesOf("yarn", join(home, ".yarn/berry"), join(cache, "yarn")),
      ...cachesOf("bun", join(pathFrom("BUN_INSTALL", join(home, ".bun")), "install/cache")),
      ...cachesOf("deno", join(cache, "deno")),
      ...cachesOf("pip", pathFrom("PIP_CACHE_DIR", join(cache, "pip"))),
      ...cachesOf("uv", pathFrom("UV_CACHE_DIR", join(xdgCache, "uv"))),
      ...cachesOf("poetry", join(cache, "pypoetry")),
      ...cachesOf("cargo", ...pathsUnder(cargo, "registry git")),
      ...cachesOf(
        "go",
        pathFrom("GOMODCACHE", join(go, "pkg/mod")),
        join(go, "pkg/sumdb"),
        pathFrom("GOCACHE", join(cache, "go-build")),
      ),
      ...cachesOf("java", ...pathsUnder(home, ".m2/repository .m2/wrapper"), ...pathsUnder(gradle, "caches wrapper")),
      ...cachesOf("dotnet", join(home, ".nuget/packages")),
      ...[
        ...pathsUnder(cache, TOOL_CACHES),
        ...pathsUnder(cargo, ".package-cache .package-cache-mutate"),
        ...pathsUnder(home, ".bundle/cache .ivy2/cache .pub-cache/hosted .hex/packages"),
        join(gradle, "jdks"),
      ].map((path) => ({ path })),
    ],
    scratch: [xdgCache, gradle],
    scripts: pathsUnder(gradle, "init.d init.gradle init.gradle.kts"),
  };
}

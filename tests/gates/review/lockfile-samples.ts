import { hash } from "node:crypto";

const hex = (seed) => hash("sha256", seed);
const sri = (seed) => `sha512-${hash("sha512", seed, "base64")}`;
const json = (value) => `${JSON.stringify(value, null, 2)}\n`;
const each = (packages, write) => packages.map(write).join("");
const tarball = ({ name, version, host }) => `https://${host}/${name}/-/${name}-${version}.tgz`;

/** `seed` decides the hash, and `host` the source. */
export const pinned = (name, version = "1.0.0", more = {}) => ({
  ...{ name, version, host: "registry.example", seed: name + version },
  ...more,
});

/** Each writes a list of `pinned` packages as its package manager would. */
export const LOCKFILES = {
  npm: [
    "package-lock.json",
    (packages) =>
      json({
        name: "app",
        lockfileVersion: 3,
        packages: Object.fromEntries([
          ["", { name: "app" }],
          ...packages.map((one) => [
            one.place ?? `node_modules/${one.name}`,
            {
              ...{ version: one.version, resolved: tarball(one), integrity: sri(one.seed), dev: true, license: "MIT" },
              ...{ dependencies: { shared: "^1.0.0" }, engines: { node: ">=18" }, ...one.fields },
            },
          ]),
        ]),
      }),
  ],
  "npm 6": [
    "npm-shrinkwrap.json",
    (packages) => {
      const entry = (one) => [one.name, { version: one.version, resolved: tarball(one), integrity: sri(one.seed) }];
      const dependencies = Object.fromEntries(packages.map(entry));
      return json({ lockfileVersion: 1, dependencies: { top: { version: "1.0.0", dependencies } } });
    },
  ],
  pnpm: [
    "pnpm-lock.yaml",
    (packages) =>
      `lockfileVersion: '9.0'\n\npackages:\n${each(
        packages,
        (one) =>
          `\n  '${one.name}@${one.version}':\n    resolution: {integrity: ${sri(one.seed)}, tarball: ${tarball(one)}}\n    engines: {node: '>=18'}\n`,
      )}\nsnapshots:\n${each(
        packages,
        (one) => `\n  '${one.name}@${one.version}(peer@2.0.0)':\n    dependencies:\n      shared: 1.0.0(peer@2.0.0)\n`,
      )}`,
  ],
  "yarn 1": [
    "yarn.lock",
    (packages) =>
      `# yarn lockfile v1\n\n${each(
        packages,
        (one) =>
          `\n"${one.name}@^${one.version}", ${one.name}@~${one.version}:\n  version "${one.version}"\n  resolved "${tarball(one)}#${hex(one.seed).slice(0, 40)}"\n  integrity ${sri(one.seed)}\n  dependencies:\n    shared "^1.0.0"\n`,
      )}`,
  ],
  "yarn berry": [
    "yarn.lock",
    (packages) =>
      `# Generated\n\n__metadata:\n  version: 8\n${each(
        packages,
        (one) =>
          `\n"${one.name}@npm:^${one.version}":\n  version: ${one.version}\n  resolution: "${one.name}@${one.host === "registry.example" ? `npm:${one.version}` : tarball(one)}"\n  dependencies:\n    shared: "npm:^1.0.0"\n  checksum: 10c0/${hex(one.seed)}\n  linkType: hard\n`,
      )}`,
  ],
  bun: [
    "bun.lock",
    (packages) =>
      `{\n  "lockfileVersion": 1,\n  "packages": {\n${each(
        packages,
        (one) =>
          `    "${one.name}": ["${one.name}@${one.version}", "${tarball(one)}", { "dependencies": { "shared": "^1.0.0" } }, "${sri(one.seed)}"],\n`,
      )}  }\n}\n`,
  ],
  cargo: [
    "Cargo.lock",
    (packages) =>
      `# Generated\nversion = 4\n${each(
        packages,
        (one) =>
          `\n[[package]]\nname = "${one.name}"\nversion = "${one.version}"\nsource = "sparse+https://${one.host}/"\nchecksum = "${hex(one.seed)}"\ndependencies = [\n "shared",\n]\n`,
      )}`,
  ],
  uv: [
    "uv.lock",
    (packages) =>
      `version = 1\n${each(
        packages,
        (one) =>
          `\n[[package]]\nname = "${one.name}"\nversion = "${one.version}"\nsource = { registry = "https://registry.example/simple" }\nwheels = [\n    { url = "https://${one.host}/packages/ab/cd/${hex(one.name).slice(4)}/${one.name}-${one.version}-py3-none-any.whl", hash = "sha256:${hex(one.seed)}", size = 1 },\n]\n`,
      )}`,
  ],
  poetry: [
    "poetry.lock",
    (packages) =>
      each(
        packages,
        (one) =>
          `[[package]]\nname = "${one.name}"\nversion = "${one.version}"\ndescription = "It is shared"\nfiles = [\n    {file = "${one.name}-${one.version}.tar.gz", hash = "sha256:${hex(one.seed)}"},\n]\n\n[package.source]\nurl = "https://${one.host}/simple"\n\n`,
      ),
  ],
  go: [
    "go.sum",
    (packages) =>
      each(packages, (one) =>
        each(
          ["", "/go.mod"],
          (part) => `${one.host}/${one.name} v${one.version}${part} h1:${hash("sha256", one.seed + part, "base64")}\n`,
        ),
      ),
  ],
  bundler: [
    "Gemfile.lock",
    (packages) =>
      `${each(
        packages,
        (one) =>
          `GEM\n  remote: https://${one.host}/\n  specs:\n    ${one.name} (${one.version})\n      shared (>= 1.0)\n\n`,
      )}CHECKSUMS\n${each(packages, (one) => `  ${one.name} (${one.version}) sha256=${hex(one.seed)}\n`)}\nBUNDLED WITH\n   2.6.0\n`,
  ],
  composer: [
    "composer.lock",
    (packages) =>
      json({
        packages: packages.map(({ name, version, host, seed }) => ({
          ...{ name, version, require: { "acme/shared": "^1.0" }, description: "It is shared" },
          dist: { url: `https://${host}/zipball/${hex(seed).slice(0, 40)}`, reference: hex(seed).slice(0, 40) },
        })),
      }),
  ],
};

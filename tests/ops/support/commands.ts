import { existsSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { parse } from "yaml";
import { night } from "../../support/night.ts";
import { commitFiles, git, writeFiles } from "../../support/scratch.ts";

export const onPath = (name) =>
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);

/** A repository before `init`: with these files pushed, no config and no backlog, and no agent but `programs`. */
export function uninitializedRepository(files = {}, { programs = [], ...options } = {}) {
  const site = night(options);
  rmSync(join(site.checkout, "BACKLOG.md"));
  writeFiles(site.checkout, { ".git/info/exclude": "" });
  commitFiles(site.checkout, { ...files, "nightmill.yaml": null });
  if (options.remote !== false) git(site.checkout, "push");
  const bin = join(site.root, "bin");
  mkdirSync(bin);
  symlinkSync(onPath("git"), join(bin, "git"));
  writeFiles(bin, Object.fromEntries(programs.map((name) => [name, "#!/bin/sh\necho 999.0.0\n"])));
  site.env.PATH = bin;
  return Object.assign(site, { config: () => parse(site.read("nightmill.yaml")) });
}

/** Runs `doctor`. `about` gives what it found on one topic, as text. */
export async function doctor(site, ...flags) {
  const { code, stdout } = await site.cli("doctor", "--json", ...flags);
  const { checks } = JSON.parse(stdout);
  const lines = (topic) => checks.filter((check) => check.topic === topic);
  const about = (topic) => lines(topic).map(({ status, detail, fix = "" }) => `${status}: ${detail} ${fix}`);
  return { code, checks, about: (topic) => about(topic).join("\n") };
}

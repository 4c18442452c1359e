import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { parse } from "yaml";
import * as z from "zod";
import { messageOf, UserError } from "../../../common/errors.ts";
import { readTextFile } from "../../../common/text-file.ts";
import type { Remark } from "../request.ts";

const MANIFEST = "case.yaml";
const FILES_MAX = 500;
const LIMIT = { megabytes: 1, what: "a file of a calibration set" };

const text = z.string().min(1);
const edit = z.strictObject({ file: text, find: text, replace: z.string() });
const manifest = z.strictObject({
  task: z.strictObject({ title: text, details: z.string().default("") }),
  defects: z.array(z.strictObject({ id: text, description: text, edits: z.array(edit).min(1) })).min(1),
  false_claims: z.array(z.strictObject({ id: text, file: text, at: text, claim: text })).default([]),
});

export type Files = Map<string, string>;
type Edit = z.output<typeof edit>;

export interface Defect {
  id: string;
  description: string;
  edits: Edit[];
  /** The lines that it occupies in the planted copy. */
  locations: { file: string; first: number; last: number }[];
}

/** One change, as it should be (`control`) and with all its defects (`planted`). */
export interface CalibrationCase {
  name: string;
  task: { title: string; details: string };
  before: Files;
  control: Files;
  planted: Files;
  defects: Defect[];
  falseClaims: (Remark & { id: string })[];
}

/** A set is a folder of cases, or one case. */
export function loadCalibrationSet(folder: string): CalibrationCase[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UserError(`${folder} is not a folder. Give --set a folder of cases, as docs/review.md describes.`);
  }
  const folders = [
    folder,
    ...readdirSync(folder)
      .sort()
      .map((name) => join(folder, name)),
  ];
  const cases = folders.filter((path) => existsSync(join(path, MANIFEST))).map(loadCase);
  if (cases.length === 0)
    throw new UserError(`${folder} holds no case. Each needs a ${MANIFEST} and an after/ folder.`);
  return cases;
}

function loadCase(folder: string): CalibrationCase {
  const file = join(folder, MANIFEST);
  const { task, defects, false_claims } = readManifest(file);
  const ids = [...defects, ...false_claims].map(({ id }) => id);
  const repeated = ids.find((id, at) => ids.indexOf(id) !== at);
  if (repeated) throw new UserError(`${file}: the id "${repeated}" is used twice. Rename one.`);

  const control = readFiles(join(folder, "after"));
  const planted = new Map(control);
  const locate = (id: string, path: string, words: string): { content: string; at: number; line: number } => {
    const content = planted.get(path);
    if (content === undefined) throw new UserError(`${file}: ${id} names ${path}, which is not in after/.`);
    const at = content.indexOf(words);
    if (at >= 0 && at === content.lastIndexOf(words)) return { content, at, line: lineCount(content.slice(0, at)) };
    const times = at < 0 ? "is not" : "is more than once";
    throw new UserError(`${file}: the text that ${id} quotes ${times} in ${path}. Quote text that occurs once.`);
  };
  const placed: Defect[] = defects.map((defect) => ({ ...defect, locations: [] }));
  for (const { id, edits, locations } of placed) {
    for (const { file: path, find, replace } of edits) {
      const { content, at, line } = locate(id, path, find);
      planted.set(path, content.slice(0, at) + replace + content.slice(at + find.length));
      for (const below of placed
        .flatMap((one) => one.locations)
        .filter((one) => one.file === path && one.first > line)) {
        below.first += lineCount(replace) - lineCount(find);
        below.last += lineCount(replace) - lineCount(find);
      }
      locations.push({ file: path, first: line, last: line + lineCount(replace.trimEnd()) - 1 });
    }
  }
  const falseClaims = false_claims.map(({ at, ...claim }) => ({
    ...claim,
    line: locate(claim.id, claim.file, at).line,
  }));
  const before = readFiles(join(folder, "before"));
  return { name: basename(folder), task, before, control, planted, defects: placed, falseClaims };
}

const lineCount = (content: string): number => content.split("\n").length;

function readManifest(file: string): z.output<typeof manifest> {
  const source = readTextFile(file, LIMIT) ?? "";
  try {
    return manifest.parse(parse(source));
  } catch (error) {
    throw new UserError(`${file}: ${error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)}`);
  }
}

function readFiles(top: string): Files {
  const files: Files = new Map();
  const walk = (prefix: string): void => {
    for (const entry of readdirSync(join(top, prefix), { withFileTypes: true })) {
      const path = prefix + entry.name;
      if (entry.isDirectory() && entry.name !== ".git") walk(`${path}/`);
      if (entry.isFile()) files.set(path, readTextFile(join(top, path), LIMIT) ?? "");
      if (files.size > FILES_MAX)
        throw new UserError(`${top} is past the limit of ${FILES_MAX} files. Make it smaller.`);
    }
  };
  if (statSync(top, { throwIfNoEntry: false })?.isDirectory()) walk("");
  return files;
}

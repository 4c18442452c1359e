import { UserError } from "../common/errors.ts";
import type { TaskSource } from "./source.ts";

/** For a file or folder in some other format. `cause` is a clause such as "it is plain text". */
export const unreadError = (name: string, cause: string): UserError =>
  new UserError(
    `${name} is not read as tasks, and is never written to: ${cause}. To turn it into tasks, run: nightmill plan ${/^[\w./-]+$/.test(name) ? name : "<file>"}`,
  );

/** Stands for a backlog in a format that no source reads. It refuses everything, so that it never looks finished. */
export function unreadSource(name: string, cause: string): TaskSource {
  const refuse = () => Promise.reject(unreadError(name, cause));
  return {
    name,
    read: refuse,
    version: () => "",
    watch: async () => () => {},
    complete: refuse,
    add: refuse,
    propose: refuse,
  };
}

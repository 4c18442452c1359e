import { UserError } from "../common/errors.ts";
import type { TaskSource } from "./source.ts";

/** For a file or folder in some other format. `cause` is a clause such as "it is plain text". */
export function unreadError(name: string, cause: string): UserError {
  // The name is offered only if it is a file's, and can be pasted into a shell as it is.
  const file = /^\w[\w./-]*\.\w+$/.test(name) ? name : "<file>";
  return new UserError(
    `${name} is not read as tasks, and is never written to: ${cause}. To turn it into tasks, run: nightmill plan ${file}`,
  );
}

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

import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { PageRequest } from "../page-request.ts";
import type { Action } from "../views/task.ts";
import { sendRequest } from "./api-client.ts";

/** One request at a time. The control is not disabled meanwhile, as that would take the keyboard's focus from it. */
function useRequest(): [isBusy: boolean, send: (request: PageRequest) => Promise<boolean>] {
  const [isBusy, setBusy] = useState(false);
  const send = async (request: PageRequest) => {
    if (isBusy) return false;
    setBusy(true);
    return sendRequest(request).finally(() => setBusy(false));
  };
  return [isBusy, send];
}

interface ButtonProps {
  request: PageRequest;
  /** A confirmation to ask for first. */
  confirmation?: string;
  isMain?: boolean;
  isPressed?: boolean;
  children: ComponentChildren;
}

export function RequestButton({ request, confirmation, isMain, isPressed, children }: ButtonProps): JSX.Element {
  const [isBusy, send] = useRequest();
  const onClick = () => !isBusy && (!confirmation || confirm(confirmation)) && send(request);
  return (
    <button
      type="button"
      class={isMain ? "main" : undefined}
      aria-busy={isBusy}
      aria-pressed={isPressed}
      onClick={onClick}
    >
      {children}
    </button>
  );
}

interface FormProps {
  label: string;
  button: string;
  isRequired?: boolean;
  requestFor: (text: string) => PageRequest;
}

/** What was typed stays if the request is refused. */
export function RequestForm({ label, button, isRequired, requestFor }: FormProps): JSX.Element {
  const [isBusy, send] = useRequest();
  const [text, setText] = useState("");
  const onSubmit = async (event: Event) => {
    event.preventDefault();
    if (await send(requestFor(text.trim()))) setText("");
  };
  return (
    <form onSubmit={onSubmit}>
      <input
        aria-label={label}
        placeholder={label}
        required={isRequired}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <button type="submit" class="main" aria-busy={isBusy}>
        {button}
      </button>
    </form>
  );
}

export function Rating({ task, worthIt }: { task: string; worthIt: boolean | null }): JSX.Element {
  return (
    <fieldset class="rating" aria-label={`Was ${task} worth it?`}>
      <span>Worth it?</span>
      {[true, false].map((answer) => (
        <RequestButton key={answer} request={{ kind: "rate", task, worthIt: answer }} isPressed={worthIt === answer}>
          {answer ? "Yes" : "No"}
        </RequestButton>
      ))}
    </fieldset>
  );
}

interface TaskActionsProps {
  task: string;
  actions: Action[];
  /** What to call the box for a note to the builder; with none, there is only a button. */
  note?: string;
  worthIt?: boolean | null;
}

export function TaskActions({ task, actions, note, worthIt = null }: TaskActionsProps): JSX.Element {
  const has = (action: Action): boolean => actions.includes(action);
  return (
    <div class="answers">
      {has("approve") && (
        <RequestButton request={{ kind: "approve", task }} isMain>
          Approve
        </RequestButton>
      )}
      {has("retry") &&
        (note ? (
          <RequestForm
            label={note}
            button="Retry"
            requestFor={(text) => ({ kind: "retry", task, note: text || undefined })}
          />
        ) : (
          <RequestButton request={{ kind: "retry", task }}>Retry</RequestButton>
        ))}
      {has("rate") && <Rating task={task} worthIt={worthIt} />}
      {has("cancel") && <RequestButton request={{ kind: "cancel", task }}>Cancel</RequestButton>}
      {has("revert") && (
        <RequestButton
          request={{ kind: "revert", task }}
          confirmation={`Revert ${task}? The revert lands if it passes the gates.`}
        >
          Revert
        </RequestButton>
      )}
    </div>
  );
}

import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { PageOrder } from "../page-request.ts";
import type { Action } from "../views/task.ts";
import { order } from "./api-client.ts";

/** One order at a time. The control is not disabled meanwhile, as that would take the keyboard's focus from it. */
function useOrder(): [isBusy: boolean, send: (asked: PageOrder) => Promise<boolean>] {
  const [isBusy, setBusy] = useState(false);
  const send = async (asked: PageOrder) => {
    if (isBusy) return false;
    setBusy(true);
    return order(asked).finally(() => setBusy(false));
  };
  return [isBusy, send];
}

interface ButtonProps {
  order: PageOrder;
  /** Asked first. */
  question?: string;
  isMain?: boolean;
  isPressed?: boolean;
  children: ComponentChildren;
}

export function OrderButton({ order: asked, question, isMain, isPressed, children }: ButtonProps): JSX.Element {
  const [isBusy, send] = useOrder();
  const onClick = () => !isBusy && (!question || confirm(question)) && send(asked);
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
  orderFor: (text: string) => PageOrder;
}

/** What was typed stays if the order is refused. */
export function OrderForm({ label, button, isRequired, orderFor }: FormProps): JSX.Element {
  const [isBusy, send] = useOrder();
  const [text, setText] = useState("");
  const onSubmit = async (event: Event) => {
    event.preventDefault();
    if (await send(orderFor(text.trim()))) setText("");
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
        <OrderButton key={answer} order={{ kind: "rate", task, worthIt: answer }} isPressed={worthIt === answer}>
          {answer ? "Yes" : "No"}
        </OrderButton>
      ))}
    </fieldset>
  );
}

interface AnswersProps {
  task: string;
  actions: Action[];
  /** What to call the box for a note to the builder; with none, there is only a button. */
  note?: string;
  worthIt?: boolean | null;
}

export function Answers({ task, actions, note, worthIt = null }: AnswersProps): JSX.Element {
  const has = (action: Action): boolean => actions.includes(action);
  return (
    <div class="answers">
      {has("approve") && (
        <OrderButton order={{ kind: "approve", task }} isMain>
          Approve
        </OrderButton>
      )}
      {has("retry") &&
        (note ? (
          <OrderForm
            label={note}
            button="Retry"
            orderFor={(text) => ({ kind: "retry", task, note: text || undefined })}
          />
        ) : (
          <OrderButton order={{ kind: "retry", task }}>Retry</OrderButton>
        ))}
      {has("rate") && <Rating task={task} worthIt={worthIt} />}
      {has("cancel") && <OrderButton order={{ kind: "cancel", task }}>Cancel</OrderButton>}
      {has("revert") && (
        <OrderButton
          order={{ kind: "revert", task }}
          question={`Take ${task} back? The revert goes through the gates, and lands.`}
        >
          Revert
        </OrderButton>
      )}
    </div>
  );
}

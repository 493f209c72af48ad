import type { ComponentChildren, JSX } from "preact";
import { createContext, isValidElement } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { faultList } from "../../../../functions/api/approval/form/controls.ts";
import { FormError } from "../../../../functions/api/approval/form/faults.ts";
import type { View } from "../../../../functions/api/approval/form/view.ts";
import { mayPass } from "../load.ts";
import { explained } from "../model/fields.ts";
import { Problem, ProblemText } from "../ui/parts.tsx";
import { post } from "../ui/tray.tsx";
import { drawn } from "./tree.tsx";

export const FormView = createContext<View>({ id: "" });

/** The list of faults links to their fields, but here the address's fragment names the page. */
function followLink(event: MouseEvent): void {
  const link = (event.target as Element).closest(".faults a");
  if (!link) return;
  event.preventDefault();
  const field = document.getElementById((link.getAttribute("href") as string).slice(1));
  (field?.querySelector<HTMLElement>("input:not([type=hidden]), textarea, select") ?? field)?.focus();
}

interface Outcome {
  readonly error?: unknown;
  readonly notice?: ComponentChildren;
}

/** Sends once at a time. A refusal is shown above the button and by its fields, and what was typed stays. */
export function Form(props: {
  submit: string;
  danger?: boolean;
  /** It may give an element, which says what happened in place of what was asked. */
  onSubmit(data: FormData): Promise<unknown>;
  /** What a lost reply leaves open. */
  ifLost?: string;
  /** More buttons. */
  also?: ComponentChildren;
  children?: ComponentChildren;
}): JSX.Element {
  const [{ busy, error, notice }, setState] = useState<Outcome & { busy?: boolean }>({});
  const ref = useRef<HTMLFormElement>(null);
  const view = { id: useId(), faults: error instanceof FormError ? error.faults : undefined };
  useLayoutEffect(() => {
    for (const fold of ref.current?.querySelectorAll<HTMLDetailsElement>("details:has(.mistake)") ?? [])
      fold.open = true;
  }, [error]);

  async function onSubmit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (busy) return;
    setState({ busy: true });
    const form = event.target as HTMLFormElement;
    const dialog = form.closest("dialog");
    const outcome = await send(new FormData(form));
    setState(outcome);
    // A dialog that was closed meanwhile can no longer say it.
    if (dialog?.open === false && (outcome.error || outcome.notice))
      post(view.id, outcome.notice ?? <ProblemText error={outcome.error} />);
  }

  async function send(data: FormData): Promise<Outcome> {
    try {
      const said = await props.onSubmit(data);
      return { notice: isValidElement(said) ? said : undefined };
    } catch (error) {
      if (!props.ifLost || !mayPass(error)) return { error: explained(data, error) };
      const notice = (
        <>
          <p>{props.ifLost}</p>
          <ProblemText error={error} />
        </>
      );
      return { notice };
    }
  }
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: it hears the clicks of links, which Enter makes too
    <form ref={ref} onSubmit={onSubmit} onClick={followLink}>
      <FormView.Provider value={view}>{props.children}</FormView.Provider>
      {view.faults ? drawn(faultList(view)) : <Problem error={error} />}
      {notice && (
        <div class="notice" data-status="waiting" role="alert">
          {notice}
        </div>
      )}
      <div class="buttons">
        <button
          type="submit"
          class={props.danger ? "button danger" : "button primary"}
          aria-disabled={busy}
          // The second click of a double click could land on the next question's form.
          onClick={(event) => event.detail > 1 && event.preventDefault()}
        >
          {props.submit}
        </button>
        {props.also}
      </div>
    </form>
  );
}

export const textIn = (data: FormData, name: string): string | undefined =>
  String(data.get(name) ?? "").trim() || undefined;

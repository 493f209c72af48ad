import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { Problem } from "../ui/parts.tsx";

/** Sends once at a time. A refusal is shown above the button, and what was typed stays. */
export function Form(props: {
  submit: string;
  danger?: boolean;
  onSubmit(data: FormData): Promise<unknown>;
  /** More buttons. */
  also?: ComponentChildren;
  children?: ComponentChildren;
}): JSX.Element {
  const [{ busy, error }, setState] = useState<{ busy?: boolean; error?: unknown }>({});
  async function onSubmit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (busy) return;
    setState({ busy: true });
    try {
      await props.onSubmit(new FormData(event.target as HTMLFormElement));
      setState({});
    } catch (error) {
      setState({ error });
    }
  }
  return (
    <form onSubmit={onSubmit}>
      {props.children}
      <Problem error={error} />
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

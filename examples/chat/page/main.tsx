/** @jsxImportSource react */
import { chatTransport } from "milepost/ai/client";
import { createClient } from "milepost/client";
import { createRoot } from "react-dom/client";
import { Chat } from "./chat.tsx";

/** The bundler fills it in. */
declare const API_URL: string;

const query = new URLSearchParams(location.search);
const user = query.get("user") || "ann";
const id = query.get("chat") || crypto.randomUUID();
// With the chat's id in the address, a reload finds the chat again.
history.replaceState(null, "", `?${new URLSearchParams({ user, chat: id })}`);

// The local host believes any name. A deployed page passes its user's `token` in place of `endUser`.
const client = createClient({ url: API_URL, endUser: user });
const transport = chatTransport({ client, graph: "support" });

const root = createRoot(document.getElementById("root") as HTMLElement);
transport.messages(id).then(
  (messages) => root.render(<Chat id={id} user={user} transport={transport} transcript={messages} />),
  (error: Error) => root.render(<p role="alert">The chat could not be loaded. {error.message}</p>),
);

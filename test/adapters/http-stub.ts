import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { localConfig } from "../support/dynalite.ts";

export interface Call {
  readonly request: IncomingMessage;
  readonly body: string;
}
export type Reply = (response: ServerResponse, call: Call) => unknown;

export const answer =
  (body: unknown, headers = {}, status = 200): Reply =>
  (response) =>
    response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));

export const refuse = (status: number, name: string): Reply =>
  answer({ __type: name, message: "as the stub says" }, { "x-amzn-errortype": name }, status);

export const reset: Reply = (response) => response.socket?.resetAndDestroy();

/** A server for one test. It gives the replies in turn, and repeats the last. */
export async function httpStub(...replies: Reply[]) {
  const calls: Call[] = [];
  const server = createServer(async (request, response) => {
    const call = { request, body: await text(request) };
    await replies[Math.min(calls.push(call), replies.length) - 1](response, call);
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 1024 }), "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { calls, close, config: localConfig(`http://127.0.0.1:${(server.address() as AddressInfo).port}`) };
}

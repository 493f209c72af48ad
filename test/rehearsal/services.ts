/** The AWS APIs that the functions call, on one loopback port. Each call is checked against the caller's role. */

import { createHash, randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { arn, type Loose } from "../cdk/template.ts";
import { namedError, type Site } from "./executions.ts";

interface Call {
  request: IncomingMessage;
  hangUp: AbortSignal;
  url: URL;
  body: Buffer;
  /** From `X-Amz-Target`. */
  operation: string;
  authorize(action: string, resource: string, keys?: Record<string, string[]>): void;
}

type Answer = { status?: number; headers?: Record<string, string>; body?: string | Buffer };

const json = (value: unknown): Answer => ({ body: JSON.stringify(value) });

function leadingKeys({ Key, Item, ExpressionAttributeValues: values, RequestItems }: Loose): string[] {
  if (!RequestItems) return [(Key?.pk ?? Item?.pk ?? values[":pk"] ?? values[":key"]).S];
  const [batch] = Object.values<Loose>(RequestItems);
  return (batch.Keys ?? batch.map(({ DeleteRequest }) => DeleteRequest.Key)).map(({ pk }) => pk.S);
}

export function servicesOf(site: Site, dynalite: string, start: (arn: string, name: string, input: Loose) => void) {
  const objects = new Map<string, Buffer>();
  const events: Loose[] = [];
  const messages: Loose[] = [];

  const services: Record<string, (call: Call) => Promise<Answer> | Answer> = {
    async dynamodb({ request, body, operation, authorize }) {
      const input = JSON.parse(String(body));
      const table = input.TableName ?? Object.keys(input.RequestItems)[0];
      const resource = arn("dynamodb", `table/${table}${input.IndexName ? `/index/${input.IndexName}` : ""}`);
      authorize(`dynamodb:${operation}`, resource, { "dynamodb:LeadingKeys": leadingKeys(input) });
      const reply = await fetch(dynalite, { method: "POST", headers: request.headers as Loose, body: String(body) });
      return { status: reply.status, body: await reply.text() };
    },

    async lambda({ request, hangUp, url, body, authorize }) {
      const target = arn("lambda", `function:${decodeURIComponent(url.pathname.split("/")[3])}`);
      authorize("lambda:InvokeFunction", target);
      const lambda = site.lambdaAt(target);
      if (request.headers["x-amz-invocation-type"] === "Event") {
        lambda.enqueue(JSON.parse(String(body)));
        return { status: 202 };
      }
      if (lambda.busy >= lambda.resource.ReservedConcurrentExecutions) throw namedError("TooManyRequestsException");
      const { result, error } = await lambda.invoke(JSON.parse(String(body)), hangUp);
      return error ? { ...json(error), headers: { "x-amz-function-error": "Unhandled" } } : json(result);
    },

    states({ body, operation, authorize }) {
      const { stateMachineArn, name, input } = JSON.parse(String(body));
      authorize(`states:${operation}`, stateMachineArn);
      start(stateMachineArn, name, JSON.parse(input));
      return json({ executionArn: name, startDate: 0 });
    },

    events({ body, operation, authorize }) {
      const { Entries } = JSON.parse(String(body));
      for (const entry of Entries)
        authorize(`events:${operation}`, entry.EventBusName, { "events:source": [entry.Source] });
      events.push(...Entries.map((entry) => ({ ...entry, Detail: JSON.parse(entry.Detail) })));
      return json({ FailedEntryCount: 0, Entries: Entries.map(() => ({ EventId: randomUUID() })) });
    },

    sqs({ body, operation, authorize }) {
      const { QueueUrl, MessageBody } = JSON.parse(String(body));
      authorize(`sqs:${operation}`, arn("sqs", QueueUrl.split("/").at(-1)));
      messages.push({ queueUrl: QueueUrl, body: JSON.parse(MessageBody) });
      return json({ MessageId: randomUUID(), MD5OfMessageBody: createHash("md5").update(MessageBody).digest("hex") });
    },

    s3({ request: { method }, url, body, authorize }) {
      const path = url.pathname.slice(1).replace(/\/$/, "");
      const [bucket] = path.split("/");
      if (method === "PUT") {
        authorize("s3:PutObject", `arn:aws:s3:::${path}`);
        objects.set(path, body);
        return {};
      }
      if (url.searchParams.has("delete")) {
        for (const [, key] of String(body).matchAll(/<Key>(.*?)<\/Key>/g)) {
          authorize("s3:DeleteObject", `arn:aws:s3:::${bucket}/${key}`);
          objects.delete(`${bucket}/${key}`);
        }
        return { body: "<DeleteResult></DeleteResult>" };
      }
      // A read needs it too, to tell a missing key from a forbidden one.
      authorize("s3:ListBucket", `arn:aws:s3:::${bucket}`);
      if (url.searchParams.has("list-type")) {
        const found = [...objects.keys()].filter((key) =>
          key.startsWith(`${bucket}/${url.searchParams.get("prefix")}`),
        );
        const contents = found.map((key) => `<Contents><Key>${key.slice(bucket.length + 1)}</Key></Contents>`);
        return { body: `<ListBucketResult>${contents.join("")}</ListBucketResult>` };
      }
      authorize("s3:GetObject", `arn:aws:s3:::${path}`);
      if (!objects.has(path)) throw namedError("NoSuchKey");
      return { body: objects.get(path) };
    },
  };

  async function serve(request: IncomingMessage, response: ServerResponse) {
    const url = new URL(request.url, "http://127.0.0.1");
    const credential = url.searchParams.get("X-Amz-Credential") ?? request.headers.authorization.split("=")[1];
    const [caller, , , service] = credential.split("/");
    const operation = String(request.headers["x-amz-target"]).split(".")[1];
    const closed = new AbortController();
    response.on("close", () => closed.abort());
    let answer: Answer;
    try {
      const authorize: Call["authorize"] = (...need) => site.authorize(caller, ...need);
      answer = await services[service]({
        request,
        hangUp: closed.signal,
        url,
        operation,
        authorize,
        body: await buffer(request),
      });
    } catch ({ name, message }) {
      answer = {
        status: { NoSuchKey: 404, TooManyRequestsException: 429 }[name] ?? 400,
        headers: { "x-amzn-errortype": name },
        body: service === "s3" ? `<Error><Code>${name}</Code></Error>` : JSON.stringify({ __type: name, message }),
      };
    }
    response.writeHead(answer.status ?? 200, answer.headers).end(answer.body);
  }

  return { serve, objects, events, messages };
}

import * as z from "zod";
import type { OperationName } from "../engine/operations/table.ts";
import { specJsonSchema } from "../graph/compile/spec-schema.ts";
import { ANSWER, ENDPOINTS, type Endpoint } from "./endpoints.ts";
import { type ReplyName, replySchemas } from "./reply-schemas.ts";

const { STATUS_CODES } = process.getBuiltinModule("node:http");

const pointer = (name: string): string => `#/components/schemas/${name}`;
const named = (name: string): object => ({ schema: { $ref: pointer(name) } });
const FORM = { "application/x-www-form-urlencoded": { schema: { type: "object" } } };
const TEXT = { schema: { type: "string" } };

/** What a route takes or gives besides JSON. */
const ALSO: Partial<Record<OperationName, { takes?: object; gives?: object; headers?: string[] }>> = {
  events: { gives: { "text/event-stream": TEXT }, headers: ["Last-Event-ID"] },
  viewLink: { gives: { "text/html": TEXT } },
  answerLink: { takes: FORM, gives: { "text/html": TEXT } },
  sendCallback: { takes: { "application/json": { schema: { description: "The signal's value." } }, ...FORM } },
};

function inline(schema: z.ZodType): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...rest } = z.toJSONSchema(schema);
  return rest;
}

function operationOf({ name, method, path, right, summary, query, input, replies, endUsers }: Endpoint): object {
  const { takes, gives, headers = [] } = ALSO[name] ?? {};
  const body = name === "answerLink" ? ANSWER : input && z.object(input());
  const replyOf = (status: string, reply: ReplyName | null): object => ({
    description: STATUS_CODES[status],
    content: reply ? { "application/json": named(reply), ...gives } : undefined,
  });
  return {
    operationId: name,
    summary,
    description:
      right === "public"
        ? "Needs only the URL."
        : `Needs the right \`${right}\`${endUsers ? ", or an end user's token" : ""}.`,
    security: right === "public" ? [] : undefined,
    parameters: [
      ...path.map((name) => ({ name, in: "path", required: true, ...TEXT })),
      ...Object.entries(inline(query).properties ?? {}).map(([name, schema]) => ({
        name,
        in: "query",
        schema,
      })),
      ...[...headers, ...(endUsers ? ["X-Milepost-End-User"] : [])].map((name) => ({ name, in: "header", ...TEXT })),
    ],
    requestBody:
      method !== "POST"
        ? undefined
        : {
            required: !body?.safeParse({}).success,
            content: { "application/json": body ? { schema: inline(body) } : named("Spec"), ...takes },
          },
    responses: {
      ...Object.fromEntries(Object.entries(replies).map(([status, reply]) => [status, replyOf(status, reply)])),
      default: { description: "A refusal", content: { "application/problem+json": named("Problem") } },
    },
  };
}

function components(): Record<string, object> {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(replySchemas())) registry.add(schema, { id });
  const { schemas } = z.toJSONSchema(registry, { uri: pointer, io: "input" });
  // Inside this document, a pointer to the spec's own definitions would lead nowhere.
  const { $defs, ...Spec } = JSON.parse(JSON.stringify(specJsonSchema()).replaceAll("#/$defs/", pointer("")));
  const all = Object.entries<Record<string, unknown>>({ ...schemas, Spec, ...$defs });
  return Object.fromEntries(all.map(([id, { $schema: _, $id: __, ...schema }]) => [id, schema]));
}

/** OpenAPI 3.1, from the schemas that validate the routes. */
export function openApiDocument(serverUrl: string): object {
  const paths: Record<string, object> = {};
  for (const endpoint of ENDPOINTS) {
    const path = endpoint.route.split(" ")[1] as string;
    paths[path] = { ...paths[path], [endpoint.method.toLowerCase()]: operationOf(endpoint) };
  }
  return {
    openapi: "3.1.0",
    info: {
      title: "Milepost",
      version: "1",
      description: "Start, follow and answer the runs of durable state graphs.",
    },
    servers: [{ url: serverUrl }],
    security: [{ iam: [] }, { jwt: [] }],
    paths,
    components: {
      schemas: components(),
      securitySchemes: {
        iam: { type: "apiKey", in: "header", name: "Authorization", description: "AWS Signature 4, for execute-api." },
        jwt: { type: "http", scheme: "bearer", bearerFormat: "JWT" },
      },
    },
  };
}

import { Validator } from "@cfworker/json-schema";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ROUTES } from "../../shared/api/routes.ts";
import { spec } from "./app.ts";
import { type Host, startHost } from "./hosts.ts";

let host: Host;
let document: Awaited<ReturnType<Host["send"]>>["body"];
beforeAll(async () => {
  host = await startHost("local");
  document = (await host.send("GET /openapi.json")).body;
});
afterAll(() => host.close());

function operationOf(key: string) {
  const [method, path] = key.split(" ");
  return document.paths[path][method.toLowerCase()];
}

function faultsOf(schema: object, value: unknown) {
  const root = JSON.stringify({ ...schema, $defs: document.components.schemas });
  return new Validator(JSON.parse(root.replaceAll("#/components/schemas/", "#/$defs/")), "2020-12").validate(value)
    .errors;
}

test("describes every route and its parameters", () => {
  expect(document).toMatchObject({ openapi: "3.1.0", servers: [{ url: host.url }] });
  const names = Object.keys(ROUTES).map((key) => operationOf(key).operationId);
  expect(new Set(names).size).toBe(Object.keys(ROUTES).length);
  expect(operationOf("GET /runs/{id}").parameters).toMatchObject([
    { name: "id", in: "path", required: true },
    { name: "wait", in: "query", schema: { type: "number", minimum: 0, maximum: 25 } },
    { name: "interrupts", in: "query", schema: { type: "integer", minimum: 0 } },
    { name: "X-Milepost-End-User", in: "header" },
  ]);
  for (const [, name] of JSON.stringify(document).matchAll(/"\$ref":"([^"]*)"/g))
    expect(document.components.schemas).toHaveProperty([name.replace("#/components/schemas/", "")]);
});

test("agrees with real requests and answers", async () => {
  const { id, interrupts, shape } = await host.run("refund", { order: "A" });
  const interruptId = interrupts[0].id;
  const token = (await host.link("sign-off")).url.split("/").at(-1);
  const params = { id, graph: "order", hash: shape, name: "paid", token };
  const bodies = {
    "POST /graphs/{graph}/runs": { input: {}, runId: "x", limits: { maxSteps: 5 } },
    "POST /runs/{id}/resume": { interruptId: "other", value: 1 },
    "POST /runs/{id}/links": { interruptId },
    "POST /runs/{id}/fork": { step: 1 },
    "POST /graphs": spec("made"),
    "POST /approve/{token}": { value: true },
  };
  for (const key of Object.keys(ROUTES).filter((key) => /^(GET|POST)/.test(key))) {
    const { requestBody, responses } = operationOf(key);
    const sent = requestBody && (bodies[key] ?? {});
    if (sent) expect(faultsOf(requestBody.content["application/json"].schema, sent), key).toEqual([]);
    const line = key.replaceAll(/\{(\w+)\}/g, (_, name) => params[name]);
    const { status, type, body } = await host.send(line, sent, { accept: "application/json" });
    expect(faultsOf(responses[status < 400 ? status : "default"].content[type].schema, body), key).toEqual([]);
  }
  const start = operationOf("POST /graphs/{graph}/runs").requestBody.content["application/json"].schema;
  expect(faultsOf(start, { inptu: {} })).not.toEqual([]);
});

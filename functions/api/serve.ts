import type { Endpoint } from "../../shared/api/endpoints.ts";
import { isCallback } from "../../shared/api/routes.ts";
import { isObject } from "../../shared/base/json.ts";
import { operationsFor } from "../../shared/engine/operations/access/index.ts";
import { closedToEndUsers } from "../../shared/engine/operations/access/refusals.ts";
import { perform } from "../../shared/engine/operations/index.ts";
import { approve } from "./approval/approve.ts";
import type { Call, Reply } from "./call.ts";
import { callBack } from "./callback.ts";
import { HANDLERS, usualReply } from "./handlers.ts";
import { parseJson, queryIn } from "./input.ts";
import { problem, refusalFor } from "./problem.ts";

/** A start continues the trace of its request, unless its body names one. */
const withTrace = (name: Endpoint["name"], call: Call, body: unknown): unknown =>
  name === "start" && isObject(body) ? { traceparent: call.header("traceparent"), ...body } : body;

/** Answers a request whose route is already known. It never throws. */
export async function serve(endpoint: Endpoint, call: Call): Promise<Reply> {
  const { name, route, method, right } = endpoint;
  try {
    if (isCallback(route))
      return await callBack(endpoint, {
        ...call,
        operations: operationsFor(call.operations, { via: "callback" }, false),
      });
    if (right === "public") return await approve(route, call);
    const by = await call.caller();
    if (by.endUser !== undefined && !endpoint.endUsers) throw closedToEndUsers();
    // Under IAM, getting through to a read route is the only sign of the read right.
    const operations = operationsFor(call.operations, by, call.mayRead || right === "read");
    const query = queryIn(call.search, endpoint.query);
    const given = method === "POST" ? withTrace(name, call, parseJson(await call.bytes())) : query;
    const path = endpoint.path.map((each) => call.params[each]);
    const result = (): unknown => perform(operations, name, path, given, by);
    return await (HANDLERS[name] ?? usualReply)({
      ...call,
      operations,
      endpoint,
      id: call.params.id,
      query,
      result,
    } as never);
  } catch (error) {
    return problem(refusalFor(error, route, call.observer));
  }
}

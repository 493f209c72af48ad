import { expect, test } from "vitest";
import { deepFreeze } from "../../shared/graph/json.ts";
import { checkSchema } from "../../shared/graph/json-schema.ts";

const check = (schema, value) => () => checkSchema(deepFreeze(schema), value, "answer", "invalid_answer");

test("says where a value is wrong and what was expected", () => {
  const wrong = check({ properties: { "a/b %": { items: { type: "integer" } } } }, { "a/b %": [1, "2"] });
  expect(wrong).toThrow(/^answer\.a\/b %\[1\] .*"integer"/);
  expect(wrong).toThrow(expect.objectContaining({ code: "invalid_answer" }));
  expect(check({ additionalProperties: false }, { "a\ud800": 1 })).toThrow("answer.a? does not fit");
  expect(check({ anyOf: [{ type: "null" }, { type: "string" }] }, 1)).toThrow(/"null".*"string"/);
});

test("treats inherited names as data", () => {
  expect(check({ required: ["constructor"] }, {})).toThrow("constructor");
  expect(check({ properties: { constructor: { type: "string" } } }, {})).not.toThrow();
  expect(check({ additionalProperties: false }, JSON.parse('{"__proto__":1}'))).toThrow("answer.__proto__");
});

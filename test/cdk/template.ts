import { join } from "node:path";
import { App, type Stack } from "aws-cdk-lib";
import { Template } from "aws-cdk-lib/assertions";

export const REGION = "us-east-1";
export const ACCOUNT = "123456789012";
export const arn = (service: string, rest: string) => `arn:aws:${service}:${REGION}:${ACCOUNT}:${rest}`;

// biome-ignore lint/suspicious/noExplicitAny: templates and wire messages are read as loose JSON
export type Loose = any;

const PSEUDO = { "AWS::Partition": "aws", "AWS::Region": REGION, "AWS::AccountId": ACCOUNT };

const ARNS = {
  "AWS::DynamoDB::Table": (id) => arn("dynamodb", `table/${id}`),
  "AWS::S3::Bucket": (id) => `arn:aws:s3:::${id.toLowerCase()}`,
  "AWS::Lambda::Function": (id) => arn("lambda", `function:${id}`),
  "AWS::SQS::Queue": (id) => arn("sqs", id),
  "AWS::Events::Rule": (id) => arn("events", `rule/${id}`),
  "AWS::Events::EventBus": (id) => arn("events", `event-bus/${id}`),
  "AWS::Logs::LogGroup": (id) => arn("logs", `log-group:${id}:*`),
};

/** A stack's template with its references filled in, much as CloudFormation would. Logical ids serve as names. */
export function deployed(stack: Stack, endpoint = "http://127.0.0.1:9") {
  const { Resources } = Template.fromStack(stack).toJSON();

  function ref(id: string) {
    if (id in PSEUDO) return PSEUDO[id];
    const type = Resources[id].Type;
    if (type === "AWS::SQS::Queue") return `${endpoint}/${ACCOUNT}/${id}`;
    return type === "AWS::S3::Bucket" ? id.toLowerCase() : id;
  }

  function attribute(id: string, name: string) {
    if (name === "ApiEndpoint") return "https://api.example.com";
    return name === "Arn" && Resources[id].Type in ARNS ? ARNS[Resources[id].Type](id) : `${id}.${name}`;
  }

  function resolve(value: Loose): Loose {
    if (Array.isArray(value)) return value.map(resolve);
    if (typeof value !== "object" || value === null) return value;
    if (value.Ref) return ref(value.Ref);
    if (value["Fn::GetAtt"]) return attribute(...(value["Fn::GetAtt"] as [string, string]));
    if (value["Fn::Join"]) return resolve(value["Fn::Join"][1]).join(value["Fn::Join"][0]);
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, resolve(inner)]));
  }

  const all = (type: string): Loose[] =>
    Object.entries<Loose>(Resources)
      .filter(([, { Type }]) => Type === `AWS::${type}` || Type === type)
      .map(([id, { Properties, ...resource }]) => ({ id, ...resource, ...resolve(Properties) }));

  /** By its construct id inside the construct "Workflows", such as "Node" or "Dispatcher". */
  const lambda = (name: string) =>
    all("Lambda::Function").find(({ id }) => id.startsWith(`Workflows${name.replace("-", "")}Function`));

  return {
    all,
    lambda,
    resolve: (token: unknown) => resolve(stack.resolve(token)),
    folderOf: (fn: Loose) => join(App.of(stack).outdir, fn.Metadata["aws:asset:path"]),
    /** Of a role, given as its id or ARN. */
    statementsOf: (role: string): Loose[] =>
      all("IAM::Policy")
        .filter(({ Roles }) => Roles?.includes(role.replace(/\.Arn$/, "")))
        .flatMap(({ PolicyDocument }) => PolicyDocument.Statement),
  };
}

export type Deployed = ReturnType<typeof deployed>;

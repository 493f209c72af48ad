import { once } from "node:events";
import type { RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { clientDefaults } from "../../shared/adapters/client-defaults.ts";
import { ensureTable } from "../../shared/adapters/dynamo/ensure-table.ts";
import { dynamoStore } from "../../shared/adapters/dynamo-store.ts";
import { folderBlobs } from "../../shared/adapters/folder-blobs.ts";
import { systemClock } from "../../shared/engine/clock.ts";
import type { Store } from "../../shared/engine/ports.ts";
import { MilepostError, messageOf, quote } from "../../shared/graph/errors.ts";
import { oneLine } from "../terminal/text.ts";
import type { DataFolder } from "./data-folder.ts";
import { repairIndexes } from "./repair.ts";

export const TABLE_NAME = "milepost";

interface Server {
  readonly endpoint: string;
  readonly accessKeyId: string;
  close(): Promise<void>;
}

async function embedded(folder: DataFolder): Promise<Server> {
  const path = join(folder.path, "db");
  if (folder.wasKilled) await repairIndexes(path, TABLE_NAME);
  await folder.markDatabase("open");
  const { default: dynalite } = await import("dynalite");
  const server = dynalite({ path, createTableMs: 0 });
  // dynalite lets in anyone, web pages too.
  const accessKeyId = systemClock.randomId();
  const [serve] = server.listeners("request") as [RequestListener];
  server.removeAllListeners("request").on("request", (request, response) => {
    if (request.headers.authorization?.includes(accessKeyId)) serve(request, response);
    else response.writeHead(403).end();
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    accessKeyId,
    async close() {
      await promisify(server.close.bind(server))();
      await folder.markDatabase("closed");
    },
  };
}

function external(endpoint: string): Server {
  if (/^https?:\/\//i.test(endpoint) && URL.canParse(endpoint))
    return { endpoint, accessKeyId: "local", async close() {} };
  throw new MilepostError(
    "invalid_request",
    `--dynamodb is ${quote(endpoint)}. Give a URL, such as http://127.0.0.1:8000.`,
  );
}

/** Every setting that the SDK would otherwise take from a profile or from the instance is given here. */
function clientOf({ endpoint, accessKeyId }: Server): DynamoDBClient {
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  return new DynamoDBClient({
    ...clientDefaults(),
    endpoint,
    region: "us-east-1",
    credentials: { accessKeyId, secretAccessKey: "local" },
    defaultsMode: "standard",
    retryMode: "standard",
    useFipsEndpoint: false,
    useDualstackEndpoint: false,
    accountIdEndpointMode: "disabled",
    authSchemePreference: ["sigv4"],
    userAgentAppId: "milepost",
  });
}

/** The DynamoDB store on dynalite or on the given endpoint, with its blobs in the data folder. */
export async function openStore(
  folder: DataFolder,
  dynamodb?: string,
): Promise<{ store: Store; close(): Promise<void> }> {
  const server = dynamodb === undefined ? await embedded(folder) : external(dynamodb);
  const client = clientOf(server);
  function close(): Promise<void> {
    client.destroy();
    return server.close();
  }
  await ensureTable(client, TABLE_NAME).catch(async (cause) => {
    await close();
    if (cause instanceof MilepostError) throw cause;
    const message = `DynamoDB at ${server.endpoint} cannot be used (${messageOf(cause) || cause.code}). Check that it is running.`;
    throw new MilepostError("unavailable", oneLine(message), { cause });
  });
  return { store: dynamoStore({ table: TABLE_NAME, client, blobs: folderBlobs(join(folder.path, "blobs")) }), close };
}

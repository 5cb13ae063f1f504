// Calls functions of the exported TypeScript for `programs.py`: reads JSON Lines requests from stdin and writes responses to stdout.
import { Buffer } from "node:buffer";
import { syncBuiltinESMExports } from "node:module";
import process from "node:process";
import { createInterface } from "node:readline";
import timers from "node:timers/promises";
import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { S3Client } from "@aws-sdk/client-s3";
import { DynamoDBDocumentClient } from "@aws-sdk/lib-dynamodb";

const clients = new Map();
let units = [];
let requests = [];
let delays = [];

// Backoff delays are recorded instead of awaited.
timers.setTimeout = async (milliseconds) => void delays.push(milliseconds);
syncBuiltinESMExports();

const recordRequest = (next, context) => (request) => {
  requests.push({ operation: context.commandName.replace(/Command$/, ""), parameters: { ...request.input } });
  return next(request);
};

function createClient(kind, endpoint) {
  const client = kind === "bucket" ? new S3Client({ endpoint, forcePathStyle: true }) : new DynamoDBClient({ endpoint });
  client.middlewareStack.add(recordRequest, { step: "initialize" });
  if (kind === "bucket") return client;
  const recordConsumedCapacity = (next) => async (request) => {
    const response = await next({ ...request, input: { ...request.input, ReturnConsumedCapacity: "TOTAL" } });
    for (const capacity of [response.output.ConsumedCapacity ?? []].flat()) units.push(capacity.CapacityUnits);
    return response;
  };
  client.middlewareStack.add(recordConsumedCapacity, { step: "initialize" });
  return DynamoDBDocumentClient.from(client);
}

function reviveValue(_, value) {
  if (value?.$time !== undefined) return new Date(value.$time);
  if (value?.$big !== undefined) return BigInt(value.$big);
  if (value?.$bytes !== undefined) return new Uint8Array(Buffer.from(value.$bytes, "hex"));
  if (value?.$store === undefined) return value;
  const [kind, endpoint, name] = value.$store;
  if (!clients.has(kind + endpoint)) clients.set(kind + endpoint, createClient(kind, endpoint));
  return { client: clients.get(kind + endpoint), name };
}

function replaceValue(name, value) {
  // `value` is the result of `toJSON`, which a Buffer has.
  if (this[name] instanceof Uint8Array) return { $bytes: Buffer.from(this[name]).toString("hex") };
  if (Array.isArray(value) && value.cursor) return { $cursor: value.cursor, items: [...value] };
  return typeof value === "bigint" ? { $big: String(value) } : value;
}

for await (const line of createInterface({ input: process.stdin })) {
  const { module, name, values } = JSON.parse(line, reviveValue);
  units = [];
  requests = [];
  delays = [];
  let outcome;
  try {
    const exported = await import(module);
    outcome = { result: (await exported[name](...values.map((value) => value ?? undefined))) ?? null };
  } catch (error) {
    outcome = { error: `${error.name}: ${error.stack}` };
  }
  process.stdout.write(`${JSON.stringify({ ...outcome, units, requests, delays }, replaceValue)}\n`);
}

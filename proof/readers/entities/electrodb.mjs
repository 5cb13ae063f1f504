import { Entity } from "electrodb";

const attributes = {
  harborId: { type: "string", required: true },
  vesselName: { type: "string", required: true },
  berth: { type: "number", required: true },
  state: { type: ["Moored", "Away"], required: true },
  insured: { type: "boolean", required: true },
};
const createKey = (field, composite, options) => ({ field, composite, ...options });

function createEntity(entity, indexes, overrides = {}) {
  const model = { entity, service: "PortAuthority", version: "2" };
  return new Entity({ model, attributes: { ...attributes, ...overrides }, indexes }, { table: "ports" });
}

const primary = { pk: createKey("pk", ["harborId"]), sk: createKey("sk", ["vesselName", "berth"]) };
const createIndex = (number, pk, sk, options) => ({
  index: `gsi${number}`,
  pk: { field: `gsi${number}pk`, ...pk },
  sk: { field: `gsi${number}sk`, ...sk },
  ...options,
});
const byState = [{ composite: ["state"] }, { composite: ["vesselName"] }];

export const entities = {
  Plain: createEntity("Plain", {
    primary,
    empty: createIndex(1, { composite: [] }, { composite: [] }),
    flags: createIndex(2, { composite: ["insured", "state"] }, { composite: ["berth"] }, { scope: "North" }),
  }),
  Collected: createEntity("Collected", {
    primary: { ...primary, collection: "Fleet" },
    nested: createIndex(1, ...byState, { collection: ["Region", "Basin"] }),
    clustered: createIndex(2, ...byState, { collection: "Traffic", type: "clustered" }),
  }),
  Clustered: createEntity("Clustered", { primary: { ...primary, type: "clustered" } }),
  Cased: createEntity("Cased", {
    primary: {
      pk: createKey("pk", ["harborId", "insured"], { casing: "upper" }),
      sk: createKey("sk", ["vesselName"], { casing: "none" }),
    },
  }),
  Labeled: createEntity(
    "Labeled",
    { primary, unlabeled: createIndex(1, { composite: ["state"] }, { composite: ["state"] }) },
    {
      harborId: { type: "string", label: "H", field: "h", required: true },
      state: { type: "string", label: "", required: true },
      berth: { type: "number", padding: { length: 6, char: "0" }, required: true },
      vesselName: { type: "string", padding: { length: 20, char: "0" }, required: true },
    },
  ),
  Templated: createEntity("Templated", {
    primary: {
      pk: createKey("pk", ["harborId"], { template: "Harbor#${harborId}#End" }),
      sk: { field: "sk", template: "{V}|${vesselName}|${berth}", casing: "none" },
    },
    constant: createIndex(1, { template: "Constant" }, { template: "${state}" }),
    numeric: createIndex(3, { template: "${harborId}" }, { template: "${berth}" }),
    cast: createIndex(4, { composite: ["state"] }, { composite: ["berth"], cast: "number" }),
    text: createIndex(2, { composite: ["state"] }, { template: "${berth}", cast: "string" }),
  }),
  Direct: createEntity("Direct", {
    primary,
    direct: { index: "direct", pk: createKey("state", ["state"]), sk: createKey("berth", ["berth"]) },
    local: { index: "lsi1", pk: createKey("pk", ["harborId"]), sk: createKey("lsi1sk", ["insured"]) },
    unsorted: { index: "gsi5", scope: "South", pk: createKey("gsi5pk", ["vesselName"]) },
  }),
  Beta: new Entity({
    entity: "Beta",
    service: "PortAuthority",
    version: "3",
    table: "ports",
    attributes,
    indexes: { primary: { pk: { field: "pk", facets: ["harborId"] }, sk: { field: "sk", facets: ["vesselName"] } } },
  }),
};

export const buildItem = (entity, input) => entity.put(input).params().Item;

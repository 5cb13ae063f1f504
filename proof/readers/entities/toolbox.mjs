import { Entity, PutItemCommand, Table, item, number, prefix, s, string, suffix } from "dynamodb-toolbox";

const createKey = (name, type = "string") => ({ name, type });
const table = new Table({
  name: () => "ports",
  partitionKey: createKey("PK"),
  sortKey: createKey("SK"),
  indexes: {
    GSI1: { type: "global", partitionKey: createKey("GSI1PK"), sortKey: createKey("GSI1SK") },
    byBerth: { type: "global", partitionKey: createKey("_et"), sortKey: createKey("berth", "number") },
    LSI1: { type: "local", sortKey: createKey("LSI1SK") },
  },
});
const vessel = item({ harborId: string().key(), vesselName: string().key(), berth: number().key() });
const formatBerth = (berth) => String(berth).padStart(4, "0");

export const entities = {
  Prefixed: new Entity({
    name: "Prefixed",
    table,
    schema: item({
      harborId: string().key().transform(prefix("HARBOR")).savedAs("PK"),
      vesselName: string({ key: true, required: "always", savedAs: "SK" }).transform(prefix("V", { delimiter: "|" }).pipe(suffix("END"))),
      state: s.string().enum("Moored", "Away").savedAs("GSI1PK"),
      marker: string().const("VESSEL").savedAs("GSI1SK"),
    }),
  }),
  Computed: new Entity({
    name: "Computed",
    table,
    schema: vessel,
    computeKey: ({ harborId, vesselName, berth }) => ({
      PK: `HARBOR#${harborId.toUpperCase()}`,
      SK: ["BERTH", formatBerth(berth), vesselName.slice(0, 3)].join("#"),
    }),
  }),
  Linked: new Entity({
    name: "Linked",
    table,
    schema: vessel.and(() => ({
      PK: string()
        .key()
        .link(({ harborId }) => "harbor#" + harborId)
        .transform({ encode: (key) => key.toLowerCase(), decode: (key) => key }),
      SK: string().key().default("PROFILE"),
      LSI1SK: string().putLink((input) => `${input.berth}:${input.vesselName}`),
    })),
  }),
};

export const buildItem = (entity, input) => entity.build(PutItemCommand).item(input).params().Item;

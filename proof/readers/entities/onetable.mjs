import { Table } from "dynamodb-onetable";

const fields = {
  harborId: { type: String, required: true },
  vesselName: { type: String, required: true },
  berth: { type: Number, required: true },
  state: { type: String, enum: ["Moored", "Away"], required: true },
  insured: { type: Boolean, required: true },
  arrivedAt: { type: Date, required: true },
};
const createKey = (value, options) => ({ type: String, value, ...options });

const schema = {
  format: "onetable:1.1.0",
  version: "0.0.1",
  indexes: {
    primary: { hash: "pk", sort: "sk" },
    gs1: { hash: "gs1pk", sort: "gs1sk", project: "keys" },
    gs2: { hash: "state", sort: "rank" },
    byType: { hash: "kind", sort: "sk" },
    ls1: { type: "local", sort: "ls1sk" },
  },
  models: {
    Mooring: {
      ...fields,
      pk: createKey("${kind}#${harborId}"),
      sk: createKey("Berth#${berth:5}#${vesselName:20:0}"),
      gs1pk: createKey("moorings#"),
      gs1sk: createKey("${arrivedAt}#${insured}"),
      rank: { type: Number, value: "${berth}" },
    },
    Inspection: {
      ...fields,
      partition: createKey("{harbor}#${harborId}", { map: "pk" }),
      sk: createKey("${label}#${arrivedAt}", { isoDates: true }),
      label: createKey("${state}/${vesselName}"),
      ls1sk: createKey("${berth}"),
    },
  },
  params: { typeField: "kind" },
};

const table = new Table({ name: "ports", client: {}, schema, partial: false });

export const entities = Object.fromEntries(Object.keys(schema.models).map((name) => [name, table.getModel(name)]));

export async function buildItem(model, input) {
  const command = await model.create({ ...input, arrivedAt: new Date(input.arrivedAt) }, { execute: false });
  return command.Item;
}

// Prints the item that each entity of a module stores for an input: `driver.mjs MODULE_URL INPUT_JSON`.
const [moduleUrl, input] = process.argv.slice(2);
const { entities, buildItem } = await import(moduleUrl);
const items = {};
for (const [name, entity] of Object.entries(entities)) {
  items[name] = await buildItem(entity, JSON.parse(input));
}
console.log(JSON.stringify(items));

# How requests are planned.

finding-index-fetch = An index lacks attributes that a read needs
index-fetch-global = The GSI `{ $index }` does not project all that `{ $read }` needs. Fetching { $items } items from the table takes { $fetch } of its { $units } RCU.
index-fetch-local = The LSI `{ $index }` does not project all that `{ $read }` needs, so DynamoDB also reads { $items } items from the table, for { $units } RCU in all.
finding-index-fetch-why = Each item fetched from the table is rounded up to 4 KB on its own. A read needs whole items unless `select` lists fewer attributes. Project those attributes, unless the larger index costs more to write than the fetches cost to read.

finding-listing-cost = Listing costs more than storage
listing-cost-summary = `{ $read }` takes { $requests } LIST requests each time and costs { $cost } a month, while storage costs { $storage }.
finding-listing-cost-why = A LIST returns at most 1,000 keys and is priced like a PUT. List less often or under a narrower prefix, use S3 Inventory or event notifications, or keep the keys in a DynamoDB table.

filter-waste-listing = The keys do not contain the attributes that `{ $read }` filters or sorts by, so it gets { $items } objects to return { $returned }.

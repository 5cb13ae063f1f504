finding-item-growth = An item grows past 400 KB
item-growth-summary = “{ $name }” appends { $added } to an item of { $size }. In about { $time } ({ $date }) the item passes 400 KB, and its updates are rejected.
finding-item-growth-why = An item, together with its LSI entries, can be at most 400 KB. Long before that, each update consumes WCU for the whole item. Store each appended element as its own item, under the same partition key.
lsi-limit-growth-uniform = The item collections are of similar size. With the LSI `{ $index }`, writes to them fail at 10 GB, in about { $time } ({ $date }).
lsi-limit-heat-and-growth = { $heat } { $growth }

forecast-title = Forecast
forecast-about = Size and cost by month
forecast-month = Month
forecast-date = Date
forecast-cost = Monthly cost
forecast-verdict = Verdict
forecast-legend-risky = May throttle
forecast-legend-failing = Past a limit
forecast-limit-label = First limit: { $date }
forecast-size-limit = { $fault }: writes are rejected in about { $time } ({ $date }).
forecast-throttles = Holds today, throttles in month { $month } ({ $date }).
forecast-risky = Holds today, may throttle from month { $month } ({ $date }).
forecast-worsens = Throttling gets worse in month { $month } ({ $date }).
forecast-holds = No limit is reached through month { $month }.
forecast-fails-today = The design already has a problem today, and reaches no further limit.
forecast-simulating = Simulating the later months…
forecast-change = By month { $month }, the size goes from { $size } to { $final_size }, and the monthly cost from { $cost } to { $final_cost }.
forecast-constant = Size and cost stay the same.
forecast-assumptions = The mean rates are assumed to continue day and night. Set the traffic growth and the horizon under Scenario, and a TTL on each entity.

entity-ttl = Expire items after (TTL)
design-ttl = TTL by entity, in this design
update-append = Item grows by
traffic-growth = Traffic growth per month
forecast-horizon = Forecast horizon

fix-ttl = Expire `{ $entity }` items { $ttl } after creation with TTL. This deletes data; existing items need the TTL attribute too
fix-expiration = Expire `{ $entity }` objects { $ttl } after creation with a lifecycle rule. This deletes data
gain-final-cost = monthly cost at the horizon { $before } → { $after }
dead-end-item-growth = No key stops an item from growing. Model each appended element as an entity of its own, inserted under its parent's partition key.

export-lifecycle = To expire or transition objects, add these rules to the bucket's lifecycle configuration. `put-bucket-lifecycle-configuration` replaces all existing rules: `{ $configuration }`
export-lifecycle-conflict = No lifecycle rule is given for `{ $entity }`: its prefix can also match objects of `{ $other }`, which are kept longer. Start each entity's key with its own constant prefix.
record-ttl = `{ $entity }` expires { $ttl } after creation.

period-second = second
period-minute = minute
period-hour = hour
period-day = day
period-week = week

under-provisioned-quota = { $shortfall } On demand, no capacity setting raises it: request a quota increase, and set `assume.quota` to it.
calculation-unprovisioned = Throttled load that auto scaling does not provision, at the on-demand price
calculation-throttled-units = Mean throttled { $units }

code-appends = Appends `{ $entry }` to the list `{ $attribute }`.
export-lifecycle-no-prefix = The keys of `{ $entity }` have no constant prefix, so its lifecycle rule expires every object in the bucket. Store nothing else there.
export-cdk-replica-recovery = `replicationRegions` does not copy point-in-time recovery to a replica. Enable it in { $regions } after deploying.

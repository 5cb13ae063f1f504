memory-rows-reduced = `{ $entity }` is sampled with { $rows } items instead of { $requested }, because the samples of all entities are limited to { $most } of memory. Its `count` is unchanged.
memory-keys-exceeded = The { $rows } sampled items of all entities, with their keys in this design's tables and indexes, need more than { $most } of memory, which is the limit. Lower `rows`, use smaller files, or remove indexes.
memory-files-exceeded = The first { $n } data files need { $size } of memory together; the maximum is { $most }. Sample them with `keyheat sql`, or remove unused columns.

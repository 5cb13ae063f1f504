# The workbench's layout and result tabs.

## Layout
results = Results
designs = Designs
editor-width = Width of the editor
section-keys = Keys
go-to-section = Go to { $section }
tab-distribution = Distribution
tab-timeline = Timeline
tab-access-patterns = Access patterns
tab-items = Items
tab-cost = Cost
tab-findings = Findings and fixes

## Help
help = Glossary and tour
glossary = Glossary
tour = Tour
tour-start = Show the tour
tour-next = Next
tour-finish = Done
tour-skip = Skip
tour-design = Type a key.
tour-design-about = Each edit is simulated against the data and access patterns below it. Each tab over the editor is another design.
tour-verdict = Read the verdict.
tour-verdict-about = It says what throttles first, and what a month costs. Click a figure for its arithmetic, or an underlined term for its definition.
tour-findings = Apply a fix.
tour-findings-about = Every fix was simulated first. Or let keyheat find a design from your access patterns.

## Find a design
no-design-invitation = There is no design yet. Let keyheat find one, or add your own.
adopt = Adopt
index-kind = Index
index-count = Indexes
requests-per-operation = Requests per operation
explained-keys = Keys, and what each one serves
found-count = { $n ->
    [one] Found one design. Adopting it adds a tab over the editor.
   *[other] Found { $n } designs. Adopting one adds a tab over the editor.
}
search-invitation = keyheat searches keys, indexes and shards for { $entities ->
    [one] your entity
   *[other] your { $entities } entities
} and { $patterns ->
    [one] one access pattern
   *[other] { $patterns } access patterns
}, and simulates each design under your traffic before it offers it.

## Entities
tab-entities = Entities
entity-diagram = Entities and relations
entity-diagram-about = × is the mean number of children of one parent
relations = Relations
no-relations = No entity refers to another yet. Give an attribute the kind `ref` to relate its entity to a parent.
role-unique = unique
role-reference = ref
role-lookup = lookup
more-attributes = + { $n } more
column-parent = Parent
column-child = Child
column-reference = Through the attribute
column-child-count = Children of one parent

## Figures
throttled-placement-count = Key placements that throttle
placement-count = Key placements tried
arithmetic-of = { $figure }: the arithmetic
column-other-charge = Other charges

## Prefixes
prefix-filter = Starts with…

## Compare
compare-requests = Requests and monthly cost of each access pattern
compare-costs-about = The total includes throttled requests, so that a design never looks cheaper by throttling. AWS bills only the part that is served.

## Access patterns and items
operations-about = for one operation
column-items-read = Items read
column-items-returned = Returned
api-calls = API calls after batching: { $n }
show-items-of = { $name }: show its items
sample-items = Sample items
highlight-pattern = Access pattern to highlight
highlight-nothing = Highlight an access pattern…
column-usage = Effect of the request
column-attributes = Attributes
usage-read = reads, discards
usage-returned = returns
usage-written = writes
items-omitted = ⋮ { $n } more

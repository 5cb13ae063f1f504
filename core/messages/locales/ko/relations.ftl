generator-ref = 엔터티 참조
generator-lookup = 참조에서 복사(lookup)
entity-lacks-field = `{ $entity }` 엔터티에 `{ $field }` 속성이 없습니다.
ref-not-unique = 참조에는 고유한 속성이 필요하지만 `{ $entity }` 엔터티의 `{ $field }` 값은 중복됩니다. `field`에 그 엔터티의 고유한 속성을 지정하세요.
ref-to-optional = 참조에는 모든 항목에 있는 속성이 필요하지만 `{ $entity }` 엔터티의 일부 항목에는 `{ $field }` 속성이 없습니다.
via-not-ref = `via`에는 `kind = "ref"`인 속성을 지정해야 하지만 `{ $field }` 속성은 참조가 아닙니다.
field-cycle = 속성 사이에 순환 의존성이 있습니다: `{ $cycle }`.
dependency-too-deep = `{ $field }` 속성의 의존 관계(ref, lookup, 존재 조건)가 { $most }단계를 넘습니다.
presence-values-needed = `present_when`에 `{ $field }` 속성의 값이 없습니다. 값이 하나 이상 필요합니다.
relation-kind = `relations`에는 `entity`와 `field`를 지정한 `kind = "ref"`, 또는 `via`와 `field`를 지정한 `kind = "lookup"`만 쓸 수 있습니다. 나머지는 데이터에 따라 정해집니다.
relations-need-data = `relations`는 `file`이나 `items`가 있는 엔터티에만 쓸 수 있습니다. 생성하는 엔터티의 ref와 lookup은 `fields`에 선언하세요.
size-range-incomplete = `size`에는 `min`과 `max`, 또는 `p50`과 `p99`가 필요합니다.
size-range-reversed = `{ $upper_key }`({ $upper }) 값이 `{ $lower_key }`({ $lower }) 값보다 작습니다.
hot-not-parent = `hot`의 `{ $value }` 값은 `{ $entity }` 엔터티에서 확인되는 항목의 키가 아닙니다. `{ $example }` 같은 값이나 `"#1"` 같은 순번을 쓰세요.
hot-parent-twice = `{ $value }` 값은 `hot`의 앞선 값과 같은 항목을 가리킵니다.
hot-covers-parents = `hot`에 `{ $entity }` 엔터티의 모든 항목이 있으므로 비율의 합이 1이어야 합니다. 현재 합은 { $total }입니다.
ref-matches-no-parent = `{ $field }` 값이 `{ $entity }` 엔터티의 `{ $parent_field }` 값과 하나도 일치하지 않습니다.
identity-has-lookup = `{ $field }` 속성은 복사한 값(lookup)이어서 조합을 늘리지 않으므로 `identity`의 조합 수가 `count`보다 적습니다. 대신 참조인 `{ $via }` 속성을 지정하세요.
future-not-live = `future`가 있는 시각은 생성 시각이 아니므로 `live = true`나 `clock`으로 지정할 수 없습니다.
guess-ref = 값이 다른 엔터티의 키와 일치하므로 참조로 추정
guess-lookup = 부모 항목의 값과 같으므로 복사한 속성으로 추정
relation-to-private = `{ $entity }` 엔터티가 비공개이므로 그 값을 가져오는 엔터티에는 `private = false`를 쓸 수 없습니다.

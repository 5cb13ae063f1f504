## Challenges

goal-open-prefixes = 배치 한 번에 쓰는 접두사 { $most }개 이하(현재 { $now }개)
goal-invalid-design = 설계의 오류를 고치면 어떤 조건을 달성했는지 볼 수 있습니다.
challenge-submit = 제출
challenge-not-passed = 아직입니다. 위 조건 중 달성하지 못한 것이 있습니다.
challenge-solution-submitted = 풀이에 나온 설계와 같습니다. 직접 만든 설계를 제출해야 과제가 완료됩니다.
solution-changes = 풀이에서 바꾼 것
solution-index = 인덱스
solution-name = `{ $name }`
solution-path = { $parent } · { $child }
solution-added = { $property }: `{ $new }` 추가
solution-changed = { $property }: `{ $old }` → `{ $new }`
solution-removed = { $property }: `{ $old }` 삭제

## The timed test

test-questions = 문제 목록
test-continue = 계속 풀기
test-confirm-finish = { $n ->
    [0] 모든 문제에 답했습니다. 제출하고 점수를 볼까요?
   *[other] 답하지 않은 문제가 { $n }개 있습니다. 그래도 제출할까요?
  }
test-score-now = 제출하고 채점
test-abandon = 시험 그만두기
test-confirm-abandon = 시험을 그만둘까요? 이번 답안은 버려지고, 학습 기록은 그대로 남습니다.
test-discard = 답안 버리기

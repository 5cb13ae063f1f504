## Challenges

goal-open-prefixes = Prefixes written to in one batch: at most { $most } (now { $now })
goal-invalid-design = Fix the error in your design to see which conditions it meets.
challenge-submit = Submit
challenge-not-passed = Not yet: the design misses a condition above.
challenge-solution-submitted = This is the solution that was shown. Submit a design of your own to complete the challenge.
solution-changes = What the solution changes
solution-index = Index
solution-name = `{ $name }`
solution-path = { $parent } · { $child }
solution-added = { $property }: added `{ $new }`
solution-changed = { $property }: `{ $old }` → `{ $new }`
solution-removed = { $property }: removed `{ $old }`

## The timed test

test-questions = Questions
test-continue = Keep answering
test-confirm-finish = { $n ->
    [0] You have answered every question. Finish the test and see your score?
    [1] One question is unanswered. Finish the test anyway?
   *[other] { $n } questions are unanswered. Finish the test anyway?
  }
test-score-now = Finish and score
test-abandon = Abandon the test
test-confirm-abandon = Abandon this test? Its answers are discarded, and your progress is unchanged.
test-discard = Discard the answers

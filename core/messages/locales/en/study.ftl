# What study mode says around its content, which is in public/study.

## Home
study-title = Study for SAA-C03
study-about = Break a table, then fix it. This covers one part of the exam: the performance and cost of DynamoDB, S3 and Athena. Security, networking and compute are not here.
study-missing = There is nothing at this link.
task = Task { $task }
done = Done
lessons = Lessons
lessons-about = About five minutes each: predict, run, and see why.
challenges = Challenges
challenges-about = A broken design and a goal. Any design that meets the goal passes.
practice = Practice
practice-about = Questions in the exam's style, written for keyheat. None is from the exam.
progress = Your progress
progress-about = It is kept in this browser. Export it to carry on elsewhere.
progress-export = Export progress
progress-import = Import progress
progress-imported = The imported progress has been added to yours.
progress-unreadable = `{ $file }` is not progress exported from keyheat. Nothing was changed.
progress-not-saved = The browser's storage is full or blocked. Download a backup from the study page before you close this tab.
topic = Topic
topic-keys = Keys and partitions
topic-capacity = Capacity
topic-indexes = Indexes
topic-s3 = S3 performance
topic-athena = Athena
topic-cost = Cost
topic-score = { $right } of { $of } right

## Lessons and challenges
lesson-run = Run it
lesson-try = Try it
lesson-why = What happened
lesson-next = Next lesson
predicted-right = Your prediction was right. Here is the run.
predicted-wrong = It goes otherwise. Here is the run.
open-in-workbench = Open in the workbench
finish = Finish
your-design = Your design
goal = Goal
goal-met = Met
goal-unmet = Not met
goal-holds = Nothing throttles, and no data is lost
goal-no-scan = No read scans
goal-lookups = Lookups per read: at most { $most } (now { $now })
goal-monthly = At most { $most } a month (now { $now })
goal-without = No finding "{ $finding }"
goal-no-cache = No cache: this one is for the keys to solve
goal-same-start = The bucket starts as it was given, warm or cold
hint = Hint
show-solution = Show a solution
start-over = Start over
challenge-passed = ✓ Passed
challenge-next = Next challenge

## Questions
question-of = Question { $n } of { $of }
choose-count = { $n ->
    [one] Choose one.
   *[other] Choose { $n }.
}
check = Check
correct = Right
incorrect = Wrong
answer-right = That is right.
answer-wrong = Not this time. It will come back under Review.
see-it = See it
next = Next
previous = Previous
review = Review
review-about = A question that you missed comes back at once, and then after 1, 3, 7 and 21 days.
review-due = { $n ->
    [one] One missed question is due.
   *[other] { $n } missed questions are due.
}
review-none = Nothing is due now.
timed-test = Timed test
timed-test-about = Two minutes a question, as in the exam.
test-rules = You can go back and change answers until the time is up. The explanations come afterwards.
test-length = { $n } questions, { $minutes } min
test-finish = Finish the test
test-score = { $right } of { $of } right ({ $share })
time-left = Time left

## Drills
drill-units-title = Capacity-unit drill
drill-shards-title = Shard drill
drill-about = Fresh numbers each time, marked by the engine.
drill-type-number = Type a number.
drill-eventual = An application reads { $rate } items a second, { $size } KB each, with eventual consistency. How many RCU does it need?
drill-strong = An application reads { $rate } items a second, { $size } KB each, with strong consistency. How many RCU does it need?
drill-transactional-read = An application reads { $rate } items a second, { $size } KB each, in transactions. How many RCU does it need?
drill-write = An application writes { $rate } items a second, { $size } KB each. How many WCU does it need?
drill-transactional-write = An application writes { $rate } items a second, { $size } KB each, in transactions. How many WCU does it need?
drill-shards = One partition key value gets { $rate } writes a second, { $size } KB each. If every shard had a partition to itself, what is the fewest shards that would do?
drill-read-working = A read is rounded up to the next 4 KB; eventual consistency halves it and a transaction doubles it. Here { $size } KB costs { $each }, and { $each } × { $rate } = { $answer } RCU.
drill-write-working = A write is rounded up to the next 1 KB, and a transaction doubles it. Here { $size } KB costs { $each }, and { $each } × { $rate } = { $answer } WCU.
drill-shards-working = { $size } KB costs { $each }, so the key needs { $each } × { $rate } = { $total } WCU. At { $cap } for a partition, that rounds up to { $answer } shards. In practice shards share partitions, so it takes more: see it, and look at the solver.

## Then and now
claims = Then and now
claims-about = Common advice, tried on today's services, with the answer that an exam may still expect.
claim-wrong = Wrong
claim-outdated = Out of date
claim-incomplete = Incomplete
claim-depends = It depends
claim-right = Right
in-the-exam = In the exam:

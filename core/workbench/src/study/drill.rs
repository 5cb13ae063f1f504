use super::generate_permutation;
use keyheat_engine::report::DesignReport;
use keyheat_messages::Message;
use keyheat_messages::msg;

/// A calculation exercise with random inputs. It is expressed as a scenario, so the engine computes
/// the answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Drill {
    kind: DrillKind,
    kilobytes: f64,
    rate: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum DrillKind {
    EventualRead,
    StrongRead,
    TransactionalRead,
    Write,
    TransactionalWrite,
    Shards,
}

const UNIT_KINDS: [DrillKind; 5] = [
    DrillKind::EventualRead,
    DrillKind::StrongRead,
    DrillKind::TransactionalRead,
    DrillKind::Write,
    DrillKind::TransactionalWrite,
];

impl Drill {
    pub fn generate_capacity_drill(seed: u64) -> Self {
        let draw = |count: usize| generate_permutation(count, seed)[0];
        Self {
            kind: UNIT_KINDS[draw(5)],
            kilobytes: (draw(36) + 1) as f64 / 2.0,
            rate: (draw(29) + 1) as f64 * 10.0,
        }
    }

    pub fn generate_shard_drill(seed: u64) -> Self {
        let draw = |count: usize| generate_permutation(count, seed)[0];
        Self {
            kind: DrillKind::Shards,
            kilobytes: (draw(8) + 1) as f64 / 2.0,
            rate: (draw(75) + 12) as f64 * 100.0,
        }
    }

    pub fn format_question(&self) -> Message {
        let question = match self.kind {
            DrillKind::EventualRead => msg!("drill-eventual"),
            DrillKind::StrongRead => msg!("drill-strong"),
            DrillKind::TransactionalRead => msg!("drill-transactional-read"),
            DrillKind::Write => msg!("drill-write"),
            DrillKind::TransactionalWrite => msg!("drill-transactional-write"),
            DrillKind::Shards => msg!("drill-shards"),
        };
        question
            .with_argument("rate", self.rate.into())
            .with_argument("size", self.kilobytes.into())
    }

    pub fn build_scenario(&self) -> String {
        let traffic = match self.kind {
            DrillKind::EventualRead => "op = \"read\"\nby = [\"id\"]",
            DrillKind::StrongRead => "op = \"read\"\nby = [\"id\"]\nconsistent = true",
            DrillKind::TransactionalRead => "op = \"read\"\nby = [\"id\"]\ntransaction = true",
            DrillKind::Write | DrillKind::Shards => "op = \"insert\"",
            DrillKind::TransactionalWrite => "op = \"insert\"\ntransaction = true",
        };
        let keys = match self.kind {
            DrillKind::Shards => {
                "pk = \"{created | day}\"\nsk = \"{created | iso}#{id}\"\ncapacity = { warm_write = 40_000 }"
            }
            _ => "pk = \"{id}\"\ncapacity = { warm_write = 40_000 }",
        };
        let Self {
            kilobytes, rate, ..
        } = self;
        format!(
            "format = 1\n\n[entity.item]\ncount = 1_000_000\nrows = 2000\nsize = \"{kilobytes}KB\"\n\
             fields.id = {{ kind = \"uuid4\" }}\nfields.created = {{ kind = \"time\" }}\n\n\
             [[traffic]]\n{traffic}\nrate = {rate}\n\n[[design]]\n{keys}\n"
        )
    }

    /// Returns the answer and its explanation, from `report` and the per-partition `write_limit` in
    /// WCU.
    pub fn compute_answer(
        &self,
        report: &DesignReport,
        write_limit: keyheat_units::UnitsPerSecond,
    ) -> (f64, Message) {
        let units_per_request = report
            .traffic
            .first()
            .map_or(0.0, |access_pattern| access_pattern.units.0);
        let total = units_per_request * self.rate;
        let (answer, explanation) = match self.kind {
            DrillKind::Shards => (
                (total / write_limit.0).ceil(),
                msg!("drill-shards-working", cap = write_limit.0),
            ),
            DrillKind::Write | DrillKind::TransactionalWrite => {
                (total.ceil(), msg!("drill-write-working"))
            }
            _ => (total.ceil(), msg!("drill-read-working")),
        };
        let arguments = [
            ("size", self.kilobytes),
            ("each", units_per_request),
            ("rate", self.rate),
            ("total", total),
            ("answer", answer),
        ];
        (
            answer,
            arguments
                .into_iter()
                .fold(explanation, |explanation, (name, value)| {
                    explanation.with_argument(name, value.into())
                }),
        )
    }
}

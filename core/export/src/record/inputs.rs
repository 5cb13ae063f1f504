//! The record's sections on the scenario's inputs: keys, data, traffic and assumptions.

mod operations;

use super::RecordWriter;
use super::page::{RecordBlock, RichText, TextSpan, build_plain_text};
use keyheat_engine::data::ColumnType;
use keyheat_engine::data::times;
use keyheat_engine::report::DataSummary;
use keyheat_messages::{Message, formatting};
use keyheat_messages::{MessageId, message_id, msg};
use keyheat_scenario::{
    Capacity, Design, KeyDefinition, Projection, ScenarioInputs, ScenarioPath, ServiceDesign,
};
use keyheat_workbench::sharing::ScenarioResults;

/// The maximum number of fields listed per entity. Further fields are only counted.
const MAX_LISTED_FIELDS: usize = 40;

pub fn join_lines(lines: impl IntoIterator<Item = RichText>) -> RichText {
    lines
        .into_iter()
        .filter(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join(&TextSpan::Break)
}

fn format_key_definitions(keys: &[KeyDefinition]) -> RichText {
    join_lines(keys.iter().map(|key| {
        let entity = key
            .entity
            .iter()
            .map(|entity| TextSpan::Muted(format!("{entity} ")));
        entity
            .chain([TextSpan::Code(key.templates.join(" · "))])
            .collect()
    }))
}

fn format_conditions(filter: &[(String, String)]) -> String {
    filter
        .iter()
        .map(|(field, value)| format!("{field} = {value}"))
        .collect::<Vec<_>>()
        .join(", ")
}

fn describe_capacity(capacity: &Capacity) -> Vec<Message> {
    let describe_pair = |id: MessageId, units: &[Option<f64>; 2]| {
        let messages = [
            units[0].map(|count| msg!("record-rcu", n = count)),
            units[1].map(|count| msg!("record-wcu", n = count)),
        ];
        let combined = messages
            .into_iter()
            .flatten()
            .reduce(|read, write| msg!("record-both", read = read, write = write))?;
        Some(Message::new(id).with_argument("units", combined.into()))
    };
    let parts = match capacity {
        Capacity::OnDemand { warm, max } => [
            Some(msg!("mode-on-demand")),
            describe_pair(message_id!("record-warm"), warm),
            describe_pair(message_id!("record-max"), max),
        ],
        Capacity::Provisioned { units, autoscale } => [
            describe_pair(message_id!("record-provisioned"), &units.map(Some)),
            autoscale.as_ref().map(|autoscale| {
                msg!(
                    "record-autoscale",
                    target = formatting::format_percent(autoscale.target)
                )
            }),
            autoscale
                .as_ref()
                .and_then(|autoscale| describe_pair(message_id!("record-max"), &autoscale.max)),
        ],
    };
    parts.into_iter().flatten().collect()
}

fn describe_column_type(kind: ColumnType) -> Message {
    match kind {
        ColumnType::Text => msg!("kind-text"),
        ColumnType::Number => msg!("kind-number"),
        ColumnType::Time => msg!("kind-time"),
    }
}

impl RecordWriter<'_> {
    fn format_message_lines(&self, messages: impl IntoIterator<Item = Message>) -> RichText {
        join_lines(
            messages
                .into_iter()
                .map(|message| self.format_rich_text(message)),
        )
    }

    pub fn write_key_definitions(&mut self, design: &Design, inputs: &ScenarioInputs) {
        match &design.service {
            ServiceDesign::Tables(tables) => {
                let mut rows = Vec::new();
                for table in tables {
                    let mut settings = describe_capacity(&table.capacity);
                    settings.extend(
                        (table.class != Default::default()).then(|| table.class.get_label()),
                    );
                    settings.extend(
                        (!table.replicas.is_empty())
                            .then(|| msg!("record-replicas", regions = table.replicas.join(", "))),
                    );
                    settings.extend(table.pitr.then(|| msg!("cost-backup")));
                    settings.extend(
                        table
                            .stream
                            .map(|view| msg!("record-stream", view = view.get_api_name())),
                    );
                    let name = match &table.name {
                        Some(name) => vec![TextSpan::Plain(name.clone())],
                        None => self.format_rich_text(msg!("record-table")),
                    };
                    rows.push(vec![
                        name,
                        format_key_definitions(&table.pk),
                        format_key_definitions(&table.sk),
                        self.format_message_lines(settings),
                    ]);
                    for index in &table.indexes {
                        let mut settings = vec![match &index.project {
                            Projection::All => msg!("record-project-all"),
                            Projection::Keys => msg!("record-project-keys"),
                            Projection::Fields(fields) => {
                                msg!("record-project", fields = fields.join(", "))
                            }
                        }];
                        settings.extend((!index.when.is_empty()).then(|| {
                            msg!("record-where", conditions = format_conditions(&index.when))
                        }));
                        settings.extend(index.capacity.iter().flat_map(describe_capacity));
                        let name = vec![
                            TextSpan::Plain(format!("{} ", index.name)),
                            TextSpan::Muted(if index.local { "LSI" } else { "GSI" }.to_owned()),
                        ];
                        rows.push(vec![
                            name,
                            format_key_definitions(if index.local { &table.pk } else { &index.pk }),
                            format_key_definitions(&index.sk),
                            self.format_message_lines(settings),
                        ]);
                    }
                }
                self.write_table(
                    &[
                        message_id!("record-store"),
                        message_id!("record-pk"),
                        message_id!("record-sk"),
                        message_id!("record-settings"),
                    ],
                    4,
                    rows,
                );
            }
            ServiceDesign::Bucket(bucket) => {
                let settings = [
                    Some(bucket.class.get_label()),
                    bucket.files.map(|files| {
                        msg!(
                            "record-files",
                            every = formatting::format_period(files.interval_seconds),
                            writers = files.writer_count
                        )
                    }),
                    bucket.transition.map(|(after, target_class)| {
                        msg!(
                            "record-transition",
                            after = formatting::format_duration(after),
                            class = target_class.get_label()
                        )
                    }),
                    bucket.warm.then(|| msg!("record-warm-bucket")),
                ];
                let row = vec![
                    format_key_definitions(&bucket.key),
                    self.format_message_lines(settings.into_iter().flatten()),
                ];
                self.write_table(
                    &[
                        message_id!("record-object-key"),
                        message_id!("record-settings"),
                    ],
                    2,
                    vec![row],
                );
            }
        }
        let is_used = |name: &str| {
            design
                .list_templates()
                .iter()
                .any(|(_, template)| template.contains(name))
        };
        let params = inputs.params.iter().filter(|(name, _)| is_used(name));
        let mut extra_settings: Vec<Message> = params
            .map(|(name, value)| msg!("record-param", name = name, value = value.to_string()))
            .collect();
        extra_settings.extend(design.cache.iter().map(|(read, ratio)| {
            msg!(
                "record-cache",
                read = read,
                share = formatting::format_percent(*ratio)
            )
        }));
        extra_settings.extend(
            design
                .load_order
                .map(|order| msg!("record-load-order", order = order.as_str())),
        );
        extra_settings.extend(
            design
                .ramp
                .map(|seconds| msg!("record-ramp", span = formatting::format_duration(seconds))),
        );
        extra_settings.extend(inputs.entities.iter().filter_map(|entity| {
            let ttl = formatting::format_duration(design.get_ttl(entity)?.0);
            Some(msg!("record-ttl", entity = &entity.name, ttl = ttl))
        }));
        self.write_list(extra_settings);
    }

    /// Writes `summaries` as counts without field values, because a record's readers may not be
    /// authorized to access the data.
    pub fn write_data_summary(&mut self, summaries: &[DataSummary]) {
        self.write_section(msg!("record-data"));
        for data in summaries {
            let description = msg!(
                "record-entity",
                name = &data.name,
                count = data.count.0,
                size = formatting::format_bytes(data.item_bytes.0),
                rows = data.rows
            );
            self.write_paragraph(description);
            let rows = data.fields.iter().take(MAX_LISTED_FIELDS).map(|field| {
                let clock_label = (data.clock.as_ref() == Some(&field.name)).then(|| {
                    TextSpan::Muted(format!(" {}", self.format_message(msg!("record-clock"))))
                });
                let kind = self
                    .format_rich_text(describe_column_type(field.kind))
                    .into_iter()
                    .chain(clock_label)
                    .collect();
                let fractions = [
                    field
                        .top_values
                        .first()
                        .map_or(0.0, |(_, fraction)| fraction.0),
                    field.missing as f64 / data.rows as f64,
                ];
                let [top, missing] = fractions
                    .map(|fraction| build_plain_text(formatting::format_percent(fraction)));
                vec![
                    vec![TextSpan::Code(field.name.clone())],
                    kind,
                    build_plain_text(formatting::format_number(field.distinct as f64)),
                    top,
                    missing,
                ]
            });
            self.write_table(
                &[
                    message_id!("record-field"),
                    message_id!("record-type"),
                    message_id!("record-distinct"),
                    message_id!("record-commonest"),
                    message_id!("record-missing"),
                ],
                2,
                rows.collect(),
            );
            if let Some(omitted_count @ 1..) = data.fields.len().checked_sub(MAX_LISTED_FIELDS) {
                self.write_paragraph(msg!("record-more-fields", n = omitted_count));
            }
        }
    }

    /// Ends the data section with the relations among entities, and writes the access patterns.
    pub fn write_access_patterns(&mut self, results: &ScenarioResults, rates: &[[f64; 2]]) {
        let inputs = &results.scenario.inputs;
        self.write_list(operations::describe_relations(inputs));
        let rows = inputs
            .access_patterns
            .iter()
            .zip(rates)
            .map(|(access_pattern, rates)| {
                let is_guess = results.guesses.iter().any(|(path, ..)| {
                    *path
                        == access_pattern
                            .path
                            .join(keyheat_scenario::schema::traffic::RATE.key)
                });
                let guess_label = is_guess
                    .then(|| TextSpan::Muted(format!(" ({})", self.format_message(msg!("guess")))));
                let [mean, peak] = rates.map(|rate| {
                    [
                        self.format_rich_text(msg!("per-second", n = rate)),
                        Vec::from_iter(guess_label.clone()),
                    ]
                    .concat()
                });
                vec![
                    build_plain_text(&access_pattern.name),
                    operations::format_operations(inputs, access_pattern),
                    self.format_operation_details(access_pattern),
                    mean,
                    peak,
                ]
            });
        let rows: Vec<Vec<RichText>> = rows.collect();
        if !rows.is_empty() {
            self.write_section(msg!("record-traffic"));
            self.write_table(
                &[
                    message_id!("column-operation"),
                    message_id!("record-type"),
                    message_id!("record-details"),
                    message_id!("record-mean"),
                    message_id!("record-peak"),
                ],
                3,
                rows,
            );
        }
    }

    pub fn write_guessed_inputs(&mut self, results: &ScenarioResults) {
        if results.guesses.is_empty() {
            return;
        }
        self.write_section(msg!("record-guesses"));
        let describe = |(path, name, reason): &(ScenarioPath, String, String)| match path.last() {
            key if key == name => msg!("record-guessed-field", name = name, reason = reason),
            key => msg!(
                "record-guessed-setting",
                name = name,
                key = key,
                reason = reason
            ),
        };
        self.write_list(results.guesses.iter().map(describe).collect());
    }

    pub fn write_assumptions(
        &mut self,
        inputs: &ScenarioInputs,
        design: &Design,
        remarks: &[Message],
    ) {
        let assumptions = &inputs.assumptions;
        let prices = &inputs.prices;
        let mut messages = vec![
            msg!(
                "record-run",
                span = formatting::format_duration(inputs.duration),
                start = times::format_utc_timestamp(inputs.start_ms, "%Y-%m-%d %H:%M")
            ),
            msg!(
                "record-prices",
                region = &prices.region,
                date = &prices.as_of
            ),
        ];
        messages.extend(
            (prices.list != keyheat_scenario::Prices::load_published_prices(&prices.region).list)
                .then(|| msg!("record-own-prices")),
        );
        messages.extend(match design.service {
            ServiceDesign::Tables(_) => vec![
                msg!("record-placement"),
                msg!(
                    "remark-split-assumed",
                    wait = formatting::format_duration(assumptions.split_after)
                ),
                msg!("remark-quota-assumed", quota = assumptions.quota),
            ],
            ServiceDesign::Bucket(_) => {
                vec![msg!(
                    "record-s3-split",
                    wait = formatting::format_duration(assumptions.s3_split_after)
                )]
            }
        });
        let extra_remarks: Vec<Message> = remarks
            .iter()
            .filter(|remark| !messages.contains(remark))
            .cloned()
            .collect();
        self.write_section(msg!("record-assumptions"));
        self.write_list([messages, extra_remarks].concat());
    }

    fn write_list(&mut self, items: Vec<Message>) {
        let items: Vec<RichText> = items
            .into_iter()
            .map(|item| self.format_rich_text(item))
            .collect();
        self.blocks
            .extend((!items.is_empty()).then_some(RecordBlock::List(items)));
    }
}

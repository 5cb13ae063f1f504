//! Formats a planned DynamoDB or S3 read. Client-side steps are appended to the request, separated
//! by `→`.

use super::{RequestFormatter, quote_key};

use crate::keys::{ATTRIBUTE_SEPARATOR, KeyTemplate, Placeholder};
use crate::plan::{
    ApiOperation, ClientSort, FetchMode, KeyRange, PlaceholderBinding, Predicate, Service, Store,
    render_time,
};
use keyheat_units::{FieldId, ItemCount};

pub(super) fn format_json_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

impl RequestFormatter<'_> {
    /// Returns the first and last time of the read's range, in seconds after the scenario's start.
    pub(super) fn get_range_times(&self) -> [Option<f64>; 2] {
        let access_pattern = &self.access_plan.access_pattern;
        let sample = &self.stored_entity.population.sample;
        match self.access_plan.plan.lookup.range {
            Some(range) if access_pattern.range.is_some() && range.bounds.is_time() => range
                .get_inclusive_bounds(sample)
                .map(|ms| Some((ms? - sample.start_ms as f64) / 1000.0)),
            _ => [
                access_pattern.within.map(|within| -within),
                access_pattern.within.map(|_| 0.0),
            ],
        }
    }

    /// Renders `placeholder` for the lowest and the highest value of the read's range.
    fn format_range_bounds(&self, placeholder: &Placeholder) -> [Option<String>; 2] {
        let sample = &self.stored_entity.population.sample;
        if let Some(range) = self
            .access_plan
            .plan
            .lookup
            .range
            .filter(|_| self.access_plan.access_pattern.range.is_some())
        {
            return range.render_bounds(sample, placeholder);
        }
        [(self.get_range_start(), 0), (0.0, u128::MAX)].map(|(seconds, random_bits)| {
            render_time(
                sample,
                placeholder,
                sample.start_ms + (seconds * 1000.0) as i64,
                random_bits,
            )
        })
    }

    /// Returns the minimum and maximum values of `field` in the read's range; empty if unbounded.
    pub(super) fn format_field_bounds(&self, field: FieldId) -> [String; 2] {
        let placeholder =
            Placeholder::from_field(&self.stored_entity.population.sample.table, field);
        self.format_range_bounds(&placeholder)
            .map(Option::unwrap_or_default)
    }

    /// Returns the start of the read's `within`, in seconds relative to the scenario's start.
    pub(super) fn get_range_start(&self) -> f64 {
        -self.access_plan.access_pattern.within.unwrap_or(0.0)
    }

    fn format_predicate(&self, predicate: &Predicate) -> String {
        let sample = &self.stored_entity.population.sample;
        let get_name = |field: FieldId| self.stored_entity.population.get_field_name(field);
        let format_value = |field: FieldId, text: String| {
            if sample.table.columns[field].is_numeric {
                text
            } else {
                format_json_string(&text)
            }
        };
        match *predicate {
            Predicate::Equals(field) => {
                format!(
                    "{} = {}",
                    get_name(field),
                    format_value(field, self.get_field_value(field))
                )
            }
            Predicate::InRange(field) => {
                let [start, end] = self
                    .format_field_bounds(field)
                    .map(|bound| (!bound.is_empty()).then(|| format_value(field, bound)));
                let name = get_name(field);
                let excludes_end = self
                    .access_plan
                    .plan
                    .lookup
                    .range
                    .is_some_and(|range| range.step == 0.0);
                match (start, end) {
                    (Some(start), Some(end)) if excludes_end => {
                        format!("{name} >= {start} AND {name} < {end}")
                    }
                    (Some(start), Some(end)) => format!("{name} BETWEEN {start} AND {end}"),
                    (None, Some(end)) if excludes_end => format!("{name} < {end}"),
                    (None, Some(end)) => format!("{name} <= {end}"),
                    (start, None) => format!("{name} >= {}", start.unwrap_or_default()),
                }
            }
            Predicate::Exists(field) => format!("attribute_exists({})", get_name(field)),
            Predicate::Entity => format!("entity = {}", format_json_string(&sample.name)),
        }
    }

    fn format_predicates(&self, predicates: &[Predicate]) -> Option<String> {
        let conditions: Vec<String> = predicates
            .iter()
            .map(|predicate| self.format_predicate(predicate))
            .collect();
        (!conditions.is_empty()).then(|| conditions.join(" AND "))
    }

    /// Returns the lower and upper bounds of `range`, each preceded by `prefix`, for the displayed
    /// lookup.
    fn format_key_range_bounds(&self, range: &KeyRange, prefix: &str) -> [Option<String>; 2] {
        let [start, end] = self.get_range_times();
        let mut parts = self
            .stored_entity
            .key_schema
            .pk
            .iter_placeholders()
            .zip(&self.access_plan.plan.lookup.bindings);
        let spans_buckets = range.is_per_bucket
            && parts.any(|(placeholder, part)| {
                matches!(part, PlaceholderBinding::Bucket(_))
                    && start.zip(end).is_none_or(|(start, end)| {
                        self.format_placeholder_at_time(placeholder, start)
                            != self.format_placeholder_at_time(placeholder, end)
                    })
            });
        let format_bound = |side: usize| {
            let bound = range
                .template
                .render_key(|placeholder| self.format_range_bounds(placeholder)[side].take())?;
            Some(format!("{prefix}{bound}"))
        };
        let is_oldest = self.shows_oldest_bucket();
        let mut bounds = [
            format_bound(0).filter(|_| !spans_buckets || is_oldest),
            format_bound(1).filter(|_| !spans_buckets || !is_oldest),
        ];
        bounds.rotate_left(usize::from(range.is_descending));
        if let Some(upper) = &mut bounds[1] {
            upper.extend(range.upper_suffix);
        }
        bounds
    }

    /// Returns the lowest and the highest sort key that the read's key condition selects.
    pub(super) fn format_sort_key_bounds(&self, sk: &KeyTemplate) -> [String; 2] {
        let plan = &self.access_plan.plan;
        let (prefix, is_complete) = self.format_key_prefix(
            sk,
            &vec![PlaceholderBinding::Known; plan.lookup.fixed_sort_count],
        );
        let [lower, upper] = plan.request.range.as_ref().map_or([None, None], |range| {
            self.format_key_range_bounds(range, &prefix)
        });
        let last_key = || {
            prefix
                .chars()
                .chain((!is_complete).then_some(char::MAX))
                .collect()
        };
        [
            lower.unwrap_or_else(|| prefix.clone()),
            upper.unwrap_or_else(last_key),
        ]
    }

    fn format_sort_key_condition(&self, sk: &KeyTemplate) -> Option<String> {
        let plan = &self.access_plan.plan;
        let (prefix, is_complete) = self.format_key_prefix(
            sk,
            &vec![PlaceholderBinding::Known; plan.lookup.fixed_sort_count],
        );
        let Some(range) = &plan.request.range else {
            return match (is_complete, prefix.is_empty()) {
                (true, _) => Some(format!("sk = {}", quote_key(&prefix, sk))),
                (false, true) => None,
                (false, false) => Some(format!(
                    "begins_with(sk, {})",
                    quote_key(prefix.trim_end_matches(ATTRIBUTE_SEPARATOR), sk)
                )),
            };
        };
        Some(match self.format_key_range_bounds(range, &prefix) {
            [None, Some(upper)] if prefix.is_empty() => format!("sk <= {}", quote_key(&upper, sk)),
            [Some(lower), None] if prefix.is_empty() => format!("sk >= {}", quote_key(&lower, sk)),
            _ => {
                let [lower, upper] = self
                    .format_sort_key_bounds(sk)
                    .map(|bound| quote_key(&bound, sk));
                format!("sk BETWEEN {lower} AND {upper}")
            }
        })
    }

    fn format_table_request(&self, store: &Store) -> String {
        let plan = &self.access_plan.plan;
        let access_pattern = &self.access_plan.access_pattern;
        let request = &plan.request;
        let key_schema = &self.stored_entity.key_schema;
        let (operation, key) = match plan.method {
            ApiOperation::Get => (
                if access_pattern.transaction {
                    "TransactGetItems"
                } else {
                    "GetItem"
                },
                Some(self.format_primary_key()),
            ),
            ApiOperation::Query => {
                let partition_key = format!("pk = {}", self.format_full_key(&key_schema.pk));
                let sort_key = key_schema
                    .sk
                    .as_ref()
                    .and_then(|sk| self.format_sort_key_condition(sk));
                (
                    "Query",
                    Some(
                        std::iter::once(partition_key)
                            .chain(sort_key)
                            .collect::<Vec<_>>()
                            .join(" AND "),
                    ),
                )
            }
            _ => ("Scan", None),
        };
        let projection = match request.get_fetch_mode() {
            Some(FetchMode::ByService) if request.projection.is_none() => {
                Some("Select: ALL_ATTRIBUTES".to_owned())
            }
            None | Some(FetchMode::ByService) => self.format_projection(),
            Some(_) => None,
        };
        let is_consistent = if access_pattern.transaction {
            plan.method != ApiOperation::Get
        } else {
            access_pattern.consistent
        };
        let parameters = [
            store
                .is_index()
                .then(|| format!("IndexName: {}", store.name)),
            key,
            request
                .is_reversed
                .then(|| "ScanIndexForward: false".to_owned()),
            self.format_predicates(&request.filter)
                .map(|filter| format!("FilterExpression: {filter}")),
            projection,
            is_consistent.then(|| "ConsistentRead: true".to_owned()),
            request
                .page_size
                .map(|ItemCount(page_size)| format!("Limit: {page_size}")),
        ];
        format_api_call(operation, parameters)
    }

    fn format_projection(&self) -> Option<String> {
        let fields = self
            .access_plan
            .plan
            .request
            .projection
            .as_ref()
            .filter(|fields| !fields.is_empty())?;
        let names: Vec<&str> = fields
            .iter()
            .map(|field| self.stored_entity.population.get_field_name(*field))
            .collect();
        Some(format!(
            "ProjectionExpression: {}",
            format_json_string(&names.join(", "))
        ))
    }

    fn format_list_request(&self) -> String {
        let plan = &self.access_plan.plan;
        let request = &plan.request;
        let prefix = self
            .format_key_prefix(&request.prefix, &plan.lookup.bindings)
            .0;
        let start_after = request.range.as_ref().and_then(|range| {
            let [lower, _] = self.format_key_range_bounds(range, &prefix);
            let mut lower = lower?;
            // `StartAfter` is exclusive, and a key that ends with the time can equal the bound.
            if range.upper_suffix.is_none() {
                let previous = char::from_u32(u32::from(lower.pop()?).checked_sub(1)?)?;
                lower.extend([previous, '~']);
            }
            Some(format!("StartAfter: {}", format_json_string(&lower)))
        });
        let max_keys = request
            .page_size
            .map(|ItemCount(page_size)| format!("MaxKeys: {page_size}"));
        format_api_call(
            "ListObjectsV2",
            [
                Some(format!("Prefix: {}", format_json_string(&prefix))),
                start_after,
                max_keys,
            ],
        )
    }

    fn format_lookup(&self, store: &Store) -> String {
        match self.access_plan.plan.method {
            _ if store.get_service() == Service::DynamoDb => self.format_table_request(store),
            ApiOperation::Get => format!(
                "GetObject {}",
                self.format_full_key(&self.stored_entity.key_schema.pk)
            ),
            _ => self.format_list_request(),
        }
    }

    /// If the read's time range spans several time buckets, shows the first and the last.
    pub(super) fn format_read_request(&self, store: &Store) -> String {
        let service = store.get_service();
        let mut call = self.format_lookup(store);
        let last = Self {
            shows_last_bucket: true,
            parameters: self.parameters.clone(),
            ..*self
        };
        let has_bounded_range = self.get_range_times()[0].is_some();
        if let Some(last_call) = has_bounded_range
            .then(|| last.format_lookup(store))
            .filter(|last_call| *last_call != call)
        {
            call += if self.access_plan.plan.lookup.bucket_count > 2.0 {
                " + … + "
            } else {
                " + "
            };
            call += &last_call;
        }
        let steps = self.list_client_steps(service);
        std::iter::once(call)
            .chain(steps)
            .collect::<Vec<_>>()
            .join(" → ")
    }

    /// Formats the steps that the client performs on the response.
    pub(super) fn list_client_steps(&self, service: Service) -> Vec<String> {
        let plan = &self.access_plan.plan;
        let request = &plan.request;
        let format_filter = |predicates: &[Predicate]| {
            Some(format!("filter({})", self.format_predicates(predicates)?))
        };
        let format_fetch = |mode: FetchMode| {
            (request.get_fetch_mode() == Some(mode)).then(|| match service {
                Service::S3 => "GetObject".to_owned(),
                Service::DynamoDb => format_api_call("BatchGetItem", [self.format_projection()]),
            })
        };
        let sort = request.sort.map(|sort| {
            let (name, is_descending) = match sort {
                ClientSort::Key { is_descending } => (
                    if service == Service::S3 { "Key" } else { "sk" },
                    is_descending,
                ),
                ClientSort::Field {
                    field,
                    is_descending,
                } => (
                    self.stored_entity.population.get_field_name(field),
                    is_descending,
                ),
            };
            format!("sort({}{name})", if is_descending { "-" } else { "" })
        });
        let needs_truncation = |limit: &f64| {
            plan.lookup.has_fan_out()
                || (plan.method != ApiOperation::Get
                    && request.page_size.map(f64::from) != Some(*limit))
        };
        let steps = [
            format_filter(&request.client_filter),
            format_fetch(FetchMode::BeforeFilter),
            request
                .fetch
                .as_ref()
                .and_then(|fetch| format_filter(&fetch.filter)),
            sort,
            self.access_plan
                .access_pattern
                .limit
                .filter(needs_truncation)
                .map(|limit| format!("take({limit})")),
            format_fetch(FetchMode::AfterLimit),
        ];
        steps.into_iter().flatten().collect()
    }
}

pub(super) fn format_api_call(
    operation: &str,
    parameters: impl IntoIterator<Item = Option<String>>,
) -> String {
    let parameters: Vec<String> = parameters.into_iter().flatten().collect();
    if parameters.is_empty() {
        operation.to_owned()
    } else {
        format!("{operation} {}", parameters.join(", "))
    }
}

//! Tests of the schema search: against published designs, against exhaustive enumeration, and of
//! the rules that make a design deployable.

use crate::run::{
    apply_overrides, assert_no_failures, format_english, get_repository_path, parse_scenario,
    read_files, read_repository_file,
};
use keyheat_advisor::{
    DesignScore, DesignSearch, Recommendation, SearchObjective, compute_throughput_lower_bound,
};
use keyheat_engine::assess::{AssessmentInput, Verdict};
use keyheat_engine::plan::{Access, ApiOperation, Workload};
use keyheat_scenario::{
    Capacity, Design, DocumentEdit, IndexDesign, KeyDefinition, Projection, ScenarioDocument,
    ScenarioPath, TableClass, TableDesign,
};
use keyheat_workbench::{Evaluation, Workbench};
use std::rc::Rc;

/// A search result, evaluated again from the text that it is written as.
pub(super) struct FoundDesign {
    pub recommendation: Recommendation,
    pub design: Design,
    evaluation: Rc<Evaluation>,
}

impl FoundDesign {
    fn get_workload(&self) -> &Workload {
        &self.evaluation.assessment.workload
    }

    fn has_scan(&self) -> bool {
        let mut steps = self.get_workload().iter_steps();
        steps.any(|(_, step)| step.plan.method == ApiOperation::Scan)
    }

    fn get_table_key(&self, entity: &str) -> String {
        let stores = self.recommendation.stores.iter();
        let mut keys = stores.filter(|it| !it.is_index).flat_map(|it| &it.keys);
        let key = keys.find(|key| key.entity == entity).unwrap();
        format!("{} / {}", key.pk, key.sk.as_deref().unwrap_or(""))
    }
}

fn limit_rows(text: &str) -> String {
    let entities = parse_scenario(text).inputs.entities;
    let overrides = entities
        .iter()
        .map(|it| format!("entity.{}.rows=2000", it.name));
    let overrides: Vec<String> = overrides.collect();
    apply_overrides(text, &Vec::from_iter(overrides.iter().map(String::as_str)))
}

fn read_application(name: &str) -> String {
    limit_rows(&read_repository_file(&format!(
        "core/tests/applications/{name}.toml"
    )))
}

/// Searches with the first design of `text` as the current one if `uses_design`.
pub(super) fn find_designs(
    text: &str,
    uses_design: bool,
    is_on_demand_only: bool,
) -> Vec<FoundDesign> {
    let scenario = parse_scenario(text);
    let mut workbench = Workbench::default();
    let evaluator = workbench.get_evaluator(&scenario.inputs).unwrap();
    let search = DesignSearch::new(evaluator, scenario.designs.first().filter(|_| uses_design));
    let evaluate = |recommendation: Recommendation| {
        let mut document = ScenarioDocument::from_toml(text).unwrap();
        let path = ScenarioPath::from_key("design");
        document.apply_edit(&DocumentEdit::Remove(path.clone()));
        document.apply_edit(&DocumentEdit::Push(path, recommendation.design.clone()));
        let design = parse_scenario(&document.to_toml()).designs.remove(0);
        let evaluation = workbench
            .evaluate_design(&scenario.inputs, &design, None)
            .unwrap();
        assert_eq!(
            DesignScore::from_assessment(&evaluation.assessment),
            recommendation.score
        );
        FoundDesign {
            recommendation,
            design,
            evaluation,
        }
    };
    let recommendations = search
        .with_on_demand_only(is_on_demand_only)
        .run_to_completion();
    recommendations.into_iter().map(evaluate).collect()
}

/// The found and the published design are both on demand, so only their keys differ.
#[test]
fn search_matches_or_beats_each_published_design() {
    let mut scenarios = read_files("public/scenarios", "toml");
    scenarios.retain(|(name, _)| name.contains("aws-"));
    assert_eq!(scenarios.len(), 7);
    let path = get_repository_path("../shared/acceptance/applications/search-issue-tracker.toml");
    match std::fs::read_to_string(&path) {
        Ok(text) => scenarios.push(("issue tracker".to_owned(), text)),
        Err(_) => eprintln!("skipped: {} is absent", path.display()),
    }
    assert_no_failures(scenarios.into_iter().filter_map(|(name, text)| {
        let text = limit_rows(&text);
        let published = crate::run::evaluate_first_design(&text);
        let expected = DesignScore::from_assessment(&published.assessment);
        let found = find_designs(&text, false, true);
        let prices = parse_scenario(&text).inputs.prices;
        for found in &found {
            let lower_bound = compute_throughput_lower_bound(&prices, found.get_workload());
            assert!(
                lower_bound <= found.evaluation.assessment.cost.throughput * 1.000_001,
                "{name}"
            );
        }
        let is_as_good = |found: &FoundDesign| {
            let score = &found.recommendation.score;
            score.verdict == Verdict::Ok
                && !found.has_scan()
                && score.index_count <= expected.index_count
                && score.monthly_dollars <= expected.monthly_dollars + 0.005
        };
        let scores = Vec::from_iter(found.iter().map(|it| &it.recommendation.score));
        (!found.iter().any(is_as_good))
            .then(|| format!("{name}: {scores:?}, published {expected:?}"))
    }));
}

const BLOG: &str = "
    [entity.author]
    count = 200_000
    rows = 200
    size = '700B'
    fields.author_id = { kind = 'uuid4' }
    fields.email = { kind = 'uuid4' }
    [entity.article]
    count = 6_000_000
    rows = 200
    size = '2500B'
    fields.article_id = { kind = 'ulid' }
    fields.author_id = { kind = 'ref', entity = 'author' }
    fields.topic = { kind = 'id', count = 5000 }
    fields.title = { kind = 'uuid4' }
    fields.created = { kind = 'time' }
    [[traffic]]
    op = 'insert'
    entity = 'article'
    rate = 20
    [[traffic]]
    op = 'read'
    entity = 'author'
    by = ['email']
    rate = 50
    [[traffic]]
    op = 'read'
    entity = ['author', 'article']
    by = ['author_id']
    order = '-created'
    limit = 5
    rate = 100
    [[traffic]]
    op = 'read'
    entity = 'article'
    by = ['topic']
    order = '-created'
    limit = 20
    select = ['title']
    rate = 100
";

/// Every design of `BLOG` with one of the listed keys for each entity in the table, and up to two
/// GSIs with any of those keys and any of three projections.
fn enumerate_blog_designs() -> Vec<Design> {
    let author_keys = [("A#{author_id}", "META"), ("E#{email}", "META")];
    let article_keys = [
        ("R#{article_id}", "META"),
        ("A#{author_id}", "ARTICLE#{article_id}"),
        ("T#{topic}", "ARTICLE#{article_id}"),
    ];
    let define_keys = |keys: [Option<(&str, &str)>; 2]| {
        let define = |entity: &str, template: &str| KeyDefinition {
            entity: Some(entity.to_owned()),
            templates: vec![template.to_owned()],
        };
        let entities = ["author", "article"].into_iter().zip(keys);
        let definitions = entities.filter_map(|(entity, key)| {
            key.map(|(pk, sk)| (define(entity, pk), define(entity, sk)))
        });
        definitions.unzip::<_, _, Vec<_>, Vec<_>>()
    };
    let title = Projection::Fields(vec!["title".to_owned()]);
    let mut indexes = vec![None];
    for author in author_keys.map(Some).into_iter().chain([None]) {
        for article in article_keys[1..].iter().copied().map(Some).chain([None]) {
            for project in [Projection::All, Projection::Keys, title.clone()] {
                let (pk, sk) = define_keys([author, article]);
                let index = IndexDesign {
                    pk,
                    sk,
                    project,
                    ..IndexDesign::default()
                };
                indexes.extend(author.or(article).map(|_| Some(index)));
            }
        }
    }
    let mut designs = Vec::new();
    for (author, article) in author_keys
        .into_iter()
        .flat_map(|it| article_keys.map(|key| (it, key)))
    {
        for (position, first) in indexes.iter().enumerate() {
            for second in &indexes[..position.max(1)] {
                let (pk, sk) = define_keys([Some(author), Some(article)]);
                let named = [first, second].into_iter().flatten().zip(["one", "two"]);
                let indexes = Vec::from_iter(named.map(|(index, name)| IndexDesign {
                    name: name.to_owned(),
                    ..index.clone()
                }));
                let table = TableDesign {
                    pk,
                    sk,
                    indexes,
                    ..TableDesign::default()
                };
                designs.push(Design::from_table("enumerated", table));
            }
        }
    }
    designs
}

/// Returns the on-demand cost, the requests per second and the index count of a plan with no Scan.
/// A million WCU cost $0.625, a million RCU $0.125 and a GB $0.25, and a month has 730 hours.
fn measure_workload(workload: &Workload) -> Option<(f64, f64, usize)> {
    if workload
        .iter_steps()
        .any(|(_, step)| step.plan.method == ApiOperation::Scan)
    {
        return None;
    }
    let throughput = workload.iter_demands().map(|(id, demand)| {
        let price = if demand.access == Access::Write {
            0.625
        } else {
            0.125
        };
        workload.access_plans[id].mean_rate.0 * demand.get_mean_units().0 * price * 2.628
    });
    let storage = workload
        .stores
        .iter()
        .map(|it| it.get_billed_bytes().0 / 1_073_741_824.0 * 0.25);
    let requests = workload
        .access_plans
        .iter()
        .map(|it| it.mean_rate.0 * it.plan.requests.0);
    Some((
        throughput.chain(storage).sum(),
        requests.sum(),
        workload.stores.len() - 1,
    ))
}

/// The tolerance covers the lengths of labels, and the 0.5% of the bill that an index must save.
#[test]
fn search_finds_the_optimum_of_exhaustive_enumeration() {
    let designs = enumerate_blog_designs();
    assert_eq!(designs.len(), 2 * 3 * (1 + 25 * 24 / 2));
    for rates in [
        ["traffic.0.rate=20", "traffic.3.rate=100"],
        ["traffic.0.rate=400", "traffic.3.rate=1"],
    ] {
        let text = apply_overrides(BLOG, &rates);
        let inputs = &parse_scenario(&text).inputs;
        let populations = &Workbench::default().load_populations(inputs).unwrap();
        let measure_design = |design| {
            let input = AssessmentInput {
                inputs,
                design,
                populations,
            };
            measure_workload(&input.build_workload().unwrap())
        };
        let points: Vec<_> = designs.iter().filter_map(measure_design).collect();
        let found = find_designs(&text, false, true);
        let measure_result = |objective| {
            let is_best = |it: &&FoundDesign| it.recommendation.objectives.contains(&objective);
            measure_workload(found.iter().find(is_best).unwrap().get_workload()).unwrap()
        };
        let find_min_cost = |max_index_count: usize| {
            let points = points.iter().filter(|point| point.2 <= max_index_count);
            points.map(|point| point.0).fold(f64::INFINITY, f64::min)
        };
        let [cheapest, fewest, simplest] = SearchObjective::ALL.map(measure_result);
        let min_requests = points.iter().map(|it| it.1).fold(f64::INFINITY, f64::min);
        let min_index_count = points.iter().map(|it| it.2).min().unwrap();
        assert!(
            cheapest.0 <= 1.01 * find_min_cost(2),
            "{rates:?}: {cheapest:?}, {}",
            find_min_cost(2)
        );
        assert!(
            fewest.1 <= 1.01 * min_requests,
            "{rates:?}: {fewest:?}, {min_requests}"
        );
        assert_eq!(simplest.2, min_index_count, "{rates:?}");
        assert!(
            simplest.0 <= 1.01 * find_min_cost(min_index_count),
            "{rates:?}: {simplest:?}"
        );
    }
}

#[test]
fn table_keys_are_stable_and_addressable_and_every_access_pattern_is_explained() {
    let text = read_application("food-delivery");
    let found = find_designs(&text, false, false);
    assert_eq!(found[0].recommendation.get_name_stem(), "cheapest");
    for found in &found {
        assert_eq!(found.recommendation.score.verdict, Verdict::Ok);
        assert!(!found.has_scan());
        // `track order` and `get courier` know only the id, and so do the updates.
        assert!(
            found
                .get_table_key("order")
                .starts_with("ORDER#{order_id} / ")
        );
        assert_eq!(found.get_table_key("order").matches('{').count(), 1);
        assert_eq!(found.get_table_key("courier").matches('{').count(), 1);
        assert!(!found.get_table_key("restaurant").contains("rating"));
        let keys = found.recommendation.stores.iter().flat_map(|it| &it.keys);
        let uses: Vec<_> = keys.flat_map(|key| &key.uses).collect();
        for access_pattern in parse_scenario(&text).inputs.access_patterns {
            let name = access_pattern.name;
            assert!(
                uses.iter()
                    .any(|it| it.access_pattern == name && !it.reasons.is_empty()),
                "{name}"
            );
        }
    }
}

#[test]
fn only_the_hot_tenant_is_sharded() {
    let found = find_designs(&read_application("hot-tenant"), false, false);
    assert!(!found.is_empty());
    for found in found {
        assert_eq!(found.recommendation.score.verdict, Verdict::Ok);
        let mut keys = found.recommendation.keys.iter();
        assert!(
            keys.any(|(_, key)| key.contains("shard(tenant_id, 't1' = ")),
            "{:?}",
            found.design
        );
    }
}

#[test]
fn locked_table_is_extended_and_kept() {
    let text = read_application("live-table");
    let live = parse_scenario(&text).designs[0].get_tables()[0].clone();
    let found = find_designs(&text, true, false);
    assert!(!found.is_empty());
    for found in found {
        let [table] = found.design.get_tables() else {
            panic!("{:?}", found.design)
        };
        assert!(table.pk.starts_with(&live.pk) && table.sk.starts_with(&live.sk) && table.locked);
        assert_eq!(
            (&table.indexes[0], &table.capacity),
            (&live.indexes[0], &live.capacity)
        );
        assert_eq!(
            found.get_table_key("hold"),
            "B#{book_id} / HOLD#{member_id}"
        );
        assert!(found.recommendation.score.verdict == Verdict::Ok && !found.has_scan());
    }
}

#[test]
fn scanned_entity_gets_its_own_table_and_backups_are_kept() {
    let text = format!(
        "{BLOG}[[traffic]]\nop = 'read'\nentity = 'author'\nrate = 0.00001\n\
         [[design]]\npk = {{ author = 'A#{{author_id}}', article = 'R#{{article_id}}' }}\npitr = true"
    );
    let found = find_designs(&text, true, true);
    let tables = found[0].design.get_tables();
    let entities = Vec::from_iter(tables.iter().map(|it| (it.entities.join(","), it.pitr)));
    assert_eq!(
        entities,
        [("author".to_owned(), true), ("article".to_owned(), true)]
    );
}

#[test]
fn first_design_is_published_before_the_end_and_results_are_deterministic() {
    let inputs = parse_scenario(&read_application("hot-tenant")).inputs;
    let create_search =
        || DesignSearch::new(Workbench::default().get_evaluator(&inputs).unwrap(), None);
    let mut search = create_search();
    let mut progress = 0.0;
    while search.recommendations.is_empty() {
        assert!(search.run_step() && search.get_progress() > progress);
        progress = search.get_progress();
    }
    assert_eq!(
        search.run_to_completion(),
        create_search().run_to_completion()
    );
}

#[test]
fn unknown_attribute_ends_the_search_with_its_location() {
    let inputs = parse_scenario(&apply_overrides(BLOG, &["traffic.3.by=['topik']"])).inputs;
    let mut search = DesignSearch::new(Workbench::default().get_evaluator(&inputs).unwrap(), None);
    while search.run_step() {}
    let diagnostic = search.diagnostic.unwrap();
    assert_eq!(diagnostic.path, ScenarioPath::from_dotted("traffic.3.by"));
    assert!(format_english(&diagnostic.message).contains("topic"));
}

/// 3 billion items of 2 KB cost $1,500 a month to store, and one read a second costs under $1.
#[test]
fn cold_entity_gets_a_table_in_the_infrequent_access_class() {
    let text = format!(
        "{BLOG}[[traffic]]\nop = 'read'\nentity = 'draft'\nby = ['id']\nrate = 1\n\
         [entity.draft]\ncount = 3_000_000_000\nrows = 200\nsize = '2KB'\nfields.id = {{ kind = 'uuid4' }}"
    );
    let text = apply_overrides(&text, &["traffic.0.rate=500"]);
    let found = find_designs(&text, false, false);
    let [active, cold] = found[0].design.get_tables() else {
        panic!("{:?}", found[0].design)
    };
    assert!(active.capacity.is_provisioned() && active.class == TableClass::Standard);
    assert_eq!(
        (cold.entities.join(","), cold.class),
        ("draft".to_owned(), TableClass::InfrequentAccess)
    );
}

#[test]
fn growing_traffic_gets_auto_scaling() {
    let found = find_designs(&apply_overrides(BLOG, &["growth=0.05"]), false, false);
    let capacity = &found[0].design.get_tables()[0].capacity;
    assert!(
        matches!(
            capacity,
            Capacity::Provisioned {
                autoscale: Some(_),
                ..
            }
        ),
        "{capacity:?}"
    );
}

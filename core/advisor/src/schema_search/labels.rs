//! Chooses the sort key labels of one item collection, so that the entities of each multi-entity
//! Query are adjacent in the direction that it reads.

use super::entity::Edge;
use super::templates::OWNER_LABEL;
use keyheat_columns::sorting::StableSort;

/// The maximum number of classes whose orders are enumerated. An ordinal label is one digit.
const MAX_CLASSES: usize = 7;

/// One entity of an item collection.
pub struct Member {
    /// The entity's name in upper case.
    pub label: String,
    /// Whether the partition key is the entity's id.
    pub is_owner: bool,
}

/// The requirement of one Query. Members are indexes into the collection's members.
pub struct Adjacency {
    pub members: Vec<usize>,
    /// The member with a limit or a range, and its position among `members`.
    pub edge: Option<(usize, Edge)>,
    pub weight: f64,
}

impl Adjacency {
    fn is_satisfied_by(&self, order: &[usize]) -> bool {
        let is_member = |member: &usize| self.members.contains(member);
        let start = order.iter().position(is_member).unwrap_or(0);
        let span = &order[start..start + self.members.len()];
        span.iter().all(is_member)
            && self.edge.is_none_or(|(member, edge)| match edge {
                Edge::First => span.first() == Some(&member),
                Edge::Last => span.last() == Some(&member),
            })
    }

    /// Returns whether `member` is part of the Query, and whether it is the edge.
    fn get_role(&self, member: usize) -> (bool, bool) {
        let is_edge = self.edge.is_some_and(|(edge, _)| edge == member);
        (self.members.contains(&member), is_edge)
    }
}

fn score_order(order: &[usize], adjacencies: &[Adjacency]) -> f64 {
    let satisfied = adjacencies.iter().filter(|it| it.is_satisfied_by(order));
    satisfied.map(|adjacency| adjacency.weight).sum()
}

fn score_labels(labels: &[String], adjacencies: &[Adjacency]) -> f64 {
    let mut order: Vec<usize> = (0..labels.len()).collect();
    order.stable_sort_by_key(|member| format!("{}#", labels[*member]));
    score_order(&order, adjacencies)
}

/// Permutes `classes` from index `start`, and stores the order with the highest score in `best`.
fn find_best_order(
    classes: &mut [Vec<usize>],
    start: usize,
    adjacencies: &[Adjacency],
    best: &mut (f64, Vec<Vec<usize>>),
) {
    let end = classes.len().min(MAX_CLASSES);
    if start >= end {
        let score = score_order(&classes.concat(), adjacencies);
        if score > best.0 {
            *best = (score, classes.to_vec());
        }
        return;
    }
    for index in start..end {
        classes.swap(start, index);
        find_best_order(classes, start + 1, adjacencies, best);
        classes.swap(start, index);
    }
}

/// Returns the label of each of `members`. Labels are the entities' names if their byte order
/// satisfies as many of `adjacencies` as any order does, and otherwise start with an ordinal.
pub fn choose_labels(members: &[Member], adjacencies: &[Adjacency]) -> Vec<String> {
    let name_members = |owner_label: &str| -> Vec<String> {
        let labels = members.iter().map(|member| match member.is_owner {
            true => owner_label.to_owned(),
            false => member.label.clone(),
        });
        labels.collect()
    };
    // Members with the same role in every Query are interchangeable.
    let mut classes: Vec<Vec<usize>> = Vec::new();
    for member in 0..members.len() {
        let is_equivalent = |class: &&mut Vec<usize>| {
            let mut queries = adjacencies.iter();
            queries.all(|query| query.get_role(class[0]) == query.get_role(member))
        };
        match classes.iter_mut().find(is_equivalent) {
            Some(class) => class.push(member),
            None => classes.push(vec![member]),
        }
    }
    let mut best = (-1.0, Vec::new());
    find_best_order(&mut classes, 0, adjacencies, &mut best);
    // `#` and digits sort before every letter.
    let is_queried = |member: usize| adjacencies.iter().any(|it| it.members.contains(&member));
    let mut grouped = name_members(OWNER_LABEL);
    for member in (0..members.len()).filter(|member| is_queried(*member)) {
        grouped[member].insert(0, '#');
    }
    let named = [OWNER_LABEL, &format!("#{OWNER_LABEL}")].map(name_members);
    for labels in named.into_iter().chain([grouped]) {
        if score_labels(&labels, adjacencies) >= best.0 {
            return labels;
        }
    }
    let mut labels = name_members(OWNER_LABEL);
    for (position, class) in best.1.iter().enumerate() {
        for member in class.iter().filter(|member| is_queried(**member)) {
            labels[*member] = format!("{}#{}", position.min(MAX_CLASSES) + 1, labels[*member]);
        }
    }
    labels
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first of `names` owns the collection.
    fn choose_named_labels(names: &[&str], queries: &[(&[usize], Option<Edge>)]) -> Vec<String> {
        let build_member = |(index, name): (usize, &&str)| Member {
            label: (*name).to_owned(),
            is_owner: index == 0,
        };
        let build_adjacency = |(members, edge): &(&[usize], Option<Edge>)| Adjacency {
            members: members.to_vec(),
            edge: edge.map(|edge| (members[members.len() - 1], edge)),
            weight: 1.0,
        };
        let members: Vec<_> = names.iter().enumerate().map(build_member).collect();
        let adjacencies: Vec<_> = queries.iter().map(build_adjacency).collect();
        choose_labels(&members, &adjacencies)
    }

    #[test]
    fn owner_label_sorts_on_the_side_where_the_query_starts() {
        let choose = |edge| choose_named_labels(&["PROJECT", "ISSUE"], &[(&[0, 1], Some(edge))]);
        assert_eq!(choose(Edge::First), ["META", "ISSUE"]);
        assert_eq!(choose(Edge::Last), ["#META", "ISSUE"]);
    }

    #[test]
    fn ordinals_put_the_owner_between_two_children() {
        let queries: [(&[usize], _); 2] = [(&[0, 1], None), (&[0, 2], None)];
        let labels = choose_named_labels(&["ORG", "TEAM", "USER"], &queries);
        assert_eq!(labels, ["2#META", "1#TEAM", "3#USER"]);
    }
}

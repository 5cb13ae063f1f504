//! Layered layout of the entity diagram: each parent is above its children. Coordinates are pixels.
//!
//! An edge that skips a layer gets a waypoint in it, so that it never crosses a box. Each layer is
//! ordered by the mean position of its neighbours in the previous one (Sugiyama et al., 1981).

use keyheat_columns::sorting::StableSort;

pub const BOX_WIDTH: i32 = 168;
const WAYPOINT_WIDTH: i32 = 8;
const COLUMN_GAP: i32 = 22;
const LAYER_GAP: i32 = 64;
/// The space on either side of the diagram, for the edges of a cycle.
const SIDE_MARGIN: i32 = 24;
/// The number of boxes in a row of entities that have no relation.
const UNRELATED_ROW_LENGTH: usize = 4;

pub type Point = (i32, i32);

/// Indexes of two boxes.
#[derive(Clone, Copy)]
pub struct DiagramEdge {
    pub parent: usize,
    pub child: usize,
}

#[derive(Debug, PartialEq)]
pub enum EdgeRoute {
    /// From the parent's bottom side to the child's top side.
    Downward(Vec<Point>),
    /// From the parent's right side to the child's right side, for an edge that closes a cycle.
    Loop(Point, Point),
}

pub struct DiagramLayout {
    pub size: Point,
    /// The top left corner of each box.
    pub boxes: Vec<Point>,
    pub routes: Vec<EdgeRoute>,
}

/// A box or a waypoint.
#[derive(Clone, Default)]
struct Node {
    layer: usize,
    width: i32,
    height: i32,
    corner: Point,
}

impl Node {
    fn get_center_x(&self) -> i32 {
        self.corner.0 + self.width / 2
    }
}

/// Returns the length of the longest path to `child`, ignoring each edge that closes a cycle.
fn compute_depth(
    child: usize,
    edges: &[DiagramEdge],
    depths: &mut [Option<usize>],
    is_visited: &mut [bool],
) -> Option<usize> {
    if !std::mem::replace(&mut is_visited[child], true) {
        let parents = edges.iter().filter(|edge| edge.child == child);
        let deepest = parents
            .filter_map(|edge| compute_depth(edge.parent, edges, depths, is_visited))
            .max();
        depths[child] = Some(deepest.map_or(0, |depth| depth + 1));
    }
    depths[child]
}

fn assign_layers(box_count: usize, edges: &[DiagramEdge]) -> Vec<usize> {
    let mut depths = vec![None; box_count];
    let mut is_visited = vec![false; box_count];
    let mut layers: Vec<usize> = (0..box_count)
        .map(|index| compute_depth(index, edges, &mut depths, &mut is_visited).unwrap_or(0))
        .collect();
    let first_free_layer = edges
        .iter()
        .map(|edge| layers[edge.child].max(layers[edge.parent]) + 1)
        .max()
        .unwrap_or(0);
    let mut unrelated_count = 0;
    for index in 0..box_count {
        if edges
            .iter()
            .all(|edge| edge.parent != index && edge.child != index)
        {
            layers[index] = first_free_layer + unrelated_count / UNRELATED_ROW_LENGTH;
            unrelated_count += 1;
        } else if edges.iter().all(|edge| edge.child != index) {
            // A root goes directly above its highest child.
            let child_edges = edges.iter().filter(|edge| edge.parent == index);
            let highest = child_edges.map(|edge| layers[edge.child]).min();
            layers[index] = highest.map_or(0, |layer| layer.saturating_sub(1));
        }
    }
    layers
}

/// Sets each node's corner, and returns the diagram's size. `links` joins adjacent layers.
fn position_nodes(nodes: &mut [Node], links: &[(usize, usize)]) -> Point {
    let layer_count = nodes.iter().map(|node| node.layer + 1).max().unwrap_or(0);
    let mut layers = vec![Vec::new(); layer_count];
    for (index, node) in nodes.iter().enumerate() {
        layers[node.layer].push(index);
    }
    let measure_layer = |nodes: &[Node], members: &[usize]| {
        members
            .iter()
            .map(|index| nodes[*index].width + COLUMN_GAP)
            .sum::<i32>()
            - COLUMN_GAP
    };
    let width = layers
        .iter()
        .map(|members| measure_layer(nodes, members))
        .max()
        .unwrap_or(0)
        + 2 * SIDE_MARGIN;
    let mut top = 0;
    for members in layers.iter_mut().filter(|members| !members.is_empty()) {
        let compute_barycenter = |index: &usize| {
            let sources = links.iter().filter(|(_, target)| target == index);
            let centers: Vec<i32> = sources
                .map(|(source, _)| nodes[*source].get_center_x())
                .collect();
            centers
                .iter()
                .sum::<i32>()
                .checked_div(centers.len() as i32)
                .unwrap_or(width)
        };
        let mut ordered: Vec<(i32, usize)> = members
            .iter()
            .map(|index| (compute_barycenter(index), *index))
            .collect();
        ordered.stable_sort();
        let height = members
            .iter()
            .map(|index| nodes[*index].height)
            .max()
            .unwrap_or(0);
        let mut left = (width - measure_layer(nodes, members)) / 2;
        for (_, index) in ordered {
            nodes[index].corner = (left, top);
            nodes[index].height = height;
            left += nodes[index].width + COLUMN_GAP;
        }
        top += height + LAYER_GAP;
    }
    (width, (top - LAYER_GAP).max(0))
}

/// Returns the x coordinate at which link `link_index` meets the node that `select_ends` returns
/// first. A node's links are spread over its width in the order of their other ends.
fn locate_port(
    nodes: &[Node],
    links: &[(usize, usize)],
    link_index: usize,
    select_ends: fn((usize, usize)) -> (usize, usize),
) -> i32 {
    let node_index = select_ends(links[link_index]).0;
    let get_order = |index: usize| (nodes[select_ends(links[index]).1].get_center_x(), index);
    let siblings: Vec<usize> = (0..links.len())
        .filter(|index| select_ends(links[*index]).0 == node_index)
        .collect();
    let rank = siblings
        .iter()
        .filter(|index| get_order(**index) < get_order(link_index))
        .count() as i32;
    let node = &nodes[node_index];
    node.corner.0 + node.width * (2 * rank + 1) / (2 * siblings.len() as i32)
}

/// Lays out boxes of `box_heights`, and routes `edges` between them.
pub fn lay_out_diagram(box_heights: &[i32], edges: &[DiagramEdge]) -> DiagramLayout {
    let layers = assign_layers(box_heights.len(), edges);
    let create_box = |(layer, height): (&usize, &i32)| Node {
        layer: *layer,
        width: BOX_WIDTH,
        height: *height,
        ..Node::default()
    };
    let mut nodes: Vec<Node> = layers.iter().zip(box_heights).map(create_box).collect();
    let mut links = Vec::new();
    let mut link_ranges = Vec::new();
    for edge in edges {
        let first_link = links.len();
        let mut source = edge.parent;
        for layer in layers[edge.parent] + 1..layers[edge.child] {
            links.push((source, nodes.len()));
            source = nodes.len();
            nodes.push(Node {
                layer,
                width: WAYPOINT_WIDTH,
                ..Node::default()
            });
        }
        links.extend((layers[edge.parent] < layers[edge.child]).then_some((source, edge.child)));
        link_ranges.push(first_link..links.len());
    }
    let size = position_nodes(&mut nodes, &links);
    let route_edge = |(edge, link_range): (&DiagramEdge, std::ops::Range<usize>)| {
        let locate_side = |index: usize, thirds: i32| {
            let (left, top) = nodes[index].corner;
            (left + BOX_WIDTH, top + box_heights[index] * thirds / 3)
        };
        if link_range.is_empty() {
            return EdgeRoute::Loop(locate_side(edge.parent, 1), locate_side(edge.child, 2));
        }
        let mut points = Vec::new();
        for link_index in link_range {
            let (source, target) = links[link_index];
            let x = locate_port(&nodes, &links, link_index, |ends| ends);
            let top = nodes[source].corner.1;
            points.extend(box_heights.get(source).map(|height| (x, top + height)));
            points.push((x, top + nodes[source].height));
            let target_x = locate_port(&nodes, &links, link_index, |(source, target)| {
                (target, source)
            });
            points.push((target_x, nodes[target].corner.1));
        }
        EdgeRoute::Downward(points)
    };
    DiagramLayout {
        size,
        routes: edges.iter().zip(link_ranges).map(route_edge).collect(),
        boxes: nodes[..box_heights.len()]
            .iter()
            .map(|node| node.corner)
            .collect(),
    }
}

impl EdgeRoute {
    /// Returns SVG path data, with a bar at the parent and, if `is_to_many`, a crow's foot at the
    /// child.
    pub fn to_path_data(&self, is_to_many: bool) -> String {
        let (line, child_mark) = match self {
            Self::Loop((x, y), (end_x, end_y)) => (
                format!(
                    "M{} {}v10M{x} {y}C{} {y} {} {end_y} {end_x} {end_y}",
                    x + 6,
                    y - 5,
                    x + 26,
                    end_x + 26
                ),
                if is_to_many {
                    "m0 -5l9 4l-9 6"
                } else {
                    "m6 -5v10"
                },
            ),
            Self::Downward(points) => {
                let (x, y) = points[0];
                let mut line = format!("M{} {}h10M{x} {y}", x - 5, y + 6);
                for (index, pair) in points.windows(2).enumerate() {
                    let [(from_x, from_y), (to_x, to_y)] = [pair[0], pair[1]];
                    // The last segment ends in a straight part, beside which the label is drawn.
                    let bend_y = if index + 2 == points.len() {
                        to_y - 20
                    } else {
                        to_y
                    };
                    let middle_y = from_y.midpoint(bend_y);
                    line +=
                        &format!("C{from_x} {middle_y} {to_x} {middle_y} {to_x} {bend_y}V{to_y}");
                }
                (
                    line,
                    if is_to_many {
                        "m-5 0l5 -8l5 8"
                    } else {
                        "m-5 -6h10"
                    },
                )
            }
        };
        line + child_mark
    }

    /// Returns the top left corner of the cardinality label, or `None` if there is no room for one.
    pub fn locate_label(&self) -> Option<Point> {
        match self {
            Self::Downward(points) => points.last().map(|(x, y)| (x + 6, y - 20)),
            Self::Loop(..) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lay_out_edges(box_count: usize, pairs: &[(usize, usize)]) -> DiagramLayout {
        let edges: Vec<_> = pairs
            .iter()
            .map(|&(parent, child)| DiagramEdge { parent, child })
            .collect();
        lay_out_diagram(&vec![50; box_count], &edges)
    }

    #[test]
    fn edge_that_skips_a_layer_passes_beside_its_box() {
        let layout = lay_out_edges(3, &[(0, 1), (1, 2), (0, 2)]);
        let tops: Vec<i32> = layout.boxes.iter().map(|corner| corner.1).collect();
        assert_eq!(tops, [0, 114, 228]);
        let EdgeRoute::Downward(points) = &layout.routes[2] else {
            panic!("expected a downward route");
        };
        let middle_box = layout.boxes[1].0..=layout.boxes[1].0 + BOX_WIDTH;
        let waypoints: Vec<_> = points
            .iter()
            .filter(|(_, y)| (114..=164).contains(y))
            .collect();
        assert_eq!(waypoints.len(), 2);
        assert!(waypoints.iter().all(|(x, _)| !middle_box.contains(x)));
    }

    #[test]
    fn each_cycle_has_one_loop() {
        let layout = lay_out_edges(3, &[(0, 0), (1, 2), (2, 1)]);
        let loops = layout
            .routes
            .iter()
            .filter(|route| matches!(route, EdgeRoute::Loop(..)));
        assert_eq!(loops.count(), 2);
    }

    #[test]
    fn unrelated_boxes_wrap() {
        let layout = lay_out_edges(5, &[]);
        assert_eq!(layout.boxes[3].1, 0);
        assert_eq!(layout.boxes[4].1, 114);
    }
}

//! The elements of the SVG that plotters writes: a root tag, and children that each start a line.

/// Returns the root's start tag and the markup of each child. Text content cannot contain `<`,
/// because plotters escapes it.
pub fn split_elements(svg: &str) -> (&str, Vec<&str>) {
    let body = svg.trim_end().strip_suffix("</svg>").unwrap_or(svg);
    let mut starts: Vec<usize> = body
        .match_indices("\n<")
        .map(|(index, _)| index + 1)
        .filter(|start| !body[*start..].starts_with("</"))
        .collect();
    starts.push(body.len());
    let children = starts.windows(2).map(|range| &body[range[0]..range[1]]);
    (&body[..starts[0]], children.collect())
}

/// Returns the other attributes and the points of `element`, if it is a `polyline`.
fn parse_polyline(element: &str) -> Option<(&str, &str)> {
    let (attributes, points) = element.strip_prefix("<polyline")?.split_once("points=\"")?;
    Some((attributes, points.split_once('"')?.0))
}

/// Replaces each run of polylines that have the same style with one path, because a browser's
/// rendering time grows with the element count.
pub(crate) fn merge_adjacent_lines(svg: &str) -> String {
    let (root_tag, children) = split_elements(svg);
    let get_style = |element| parse_polyline(element).map(|(attributes, _)| attributes);
    let mut merged = root_tag.to_owned();
    for run in children.chunk_by(|left, right| get_style(left) == get_style(right)) {
        match get_style(run[0]) {
            Some(attributes) => {
                merged.extend(["<path", attributes, "d=\""]);
                for (_, points) in run.iter().filter_map(|line| parse_polyline(line)) {
                    merged.extend(["M", points.trim_end()]);
                }
                merged.push_str("\"/>\n");
            }
            None => merged.extend(run.iter().copied()),
        }
    }
    merged + "</svg>\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_adjacent_lines_of_one_style_are_merged() {
        let svg = "<svg>\n<polyline stroke=\"a\" points=\"0,0 1,1 \"/>\n\
                   <polyline stroke=\"a\" points=\"2,2 3,3 \"/>\n\
                   <polyline stroke=\"b\" points=\"4,4 5,5 \"/>\n<text>\nlabel\n</text>\n</svg>\n";
        let merged = merge_adjacent_lines(svg);
        let expected_children = vec![
            "<path stroke=\"a\" d=\"M0,0 1,1M2,2 3,3\"/>\n",
            "<path stroke=\"b\" d=\"M4,4 5,5\"/>\n",
            "<text>\nlabel\n</text>\n",
        ];
        assert_eq!(split_elements(&merged), ("<svg>\n", expected_children));
    }
}

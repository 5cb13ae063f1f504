//! Changes a parameter for one design only.

use super::{CompoundEdit, generate_unique_name};
use keyheat_engine::keys::syntax::{self, CallArgument, Span, SyntaxNode};
use keyheat_scenario::schema::root;
use keyheat_scenario::{Literal, ScenarioPath};

/// Returns the span of each function argument in `template` that is the parameter `name`.
fn list_parameter_spans(template: &str, name: &str) -> Vec<Span> {
    let mut spans = Vec::new();
    for node in syntax::parse_template(template, &[]).nodes {
        let SyntaxNode::Placeholder { calls, .. } = node else {
            continue;
        };
        for (argument, span) in calls.into_iter().flat_map(|call| call.arguments) {
            if matches!(argument, CallArgument::Word(word) | CallArgument::Pair(_, word) if word == name)
            {
                spans.push(span.end.saturating_sub(name.len())..span.end);
            }
        }
    }
    spans
}

pub fn uses_parameter(template: &str, name: &str) -> bool {
    template.contains(name) && !list_parameter_spans(template, name).is_empty()
}

impl CompoundEdit {
    /// Returns the path and text of each template of the design that uses the parameter `name`.
    fn list_parameter_uses(
        &self,
        design_path: &ScenarioPath,
        name: &str,
    ) -> Vec<(ScenarioPath, String)> {
        let mut templates = self.document.list_design_templates(design_path);
        templates.retain(|(_, template)| uses_parameter(template, name));
        templates
    }

    /// Sets the parameter `name` to `value` for the design at `design_path`. If other designs use
    /// the parameter, this design gets a copy of it under another name.
    pub fn set_design_parameter(&mut self, design_path: &ScenarioPath, name: &str, value: Literal) {
        let params_path = ScenarioPath::from_key(root::PARAMS.key);
        let is_shared =
            self.document.list_design_paths().iter().any(|path| {
                path != design_path && !self.list_parameter_uses(path, name).is_empty()
            });
        if !is_shared {
            return self.set_value(&params_path.join(name), value);
        }
        let copy_name = generate_unique_name(name, &self.document.list_child_keys(&params_path));
        self.set_value(&params_path.join(&copy_name), value);
        for (path, mut template) in self.list_parameter_uses(design_path, name) {
            for span in list_parameter_spans(&template, name).into_iter().rev() {
                template.replace_range(span, &copy_name);
            }
            self.set_value(&path, Literal::Text(template));
        }
    }
}

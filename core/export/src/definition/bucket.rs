//! Generates the definition of a general purpose bucket with its lifecycle rules. It has no name,
//! because bucket names are global: each tool generates one.

use super::hcl_block::{self, HclBlock};
use super::lifecycle::{LifecycleAction, LifecycleRule, list_lifecycle_rules};
use super::tree_text::format_yaml;
use super::{encode_list, encode_text, format_header_comment, terraform};
use crate::layout::{OutputSyntax, SourceNode, quote_string};
use crate::{ExportContext, ExportKind, names};
use keyheat_messages::Message;
use keyheat_scenario::Literal;

fn build_template_rule(rule: &LifecycleRule) -> Literal {
    let days = Some(Literal::Number(rule.day_count));
    let action = match rule.action {
        LifecycleAction::Expiration => ("ExpirationInDays", days),
        LifecycleAction::Transition(class) => {
            let members = vec![
                ("StorageClass", encode_text(class)),
                ("TransitionInDays", days),
            ];
            (
                "Transitions",
                Some(Literal::List(vec![Literal::from_entries(members)])),
            )
        }
    };
    Literal::from_entries(vec![
        ("Id", encode_text(&rule.id)),
        ("Status", encode_text("Enabled")),
        (
            "Prefix",
            encode_text(rule.prefix).filter(|_| !rule.prefix.is_empty()),
        ),
        action,
    ])
}

fn generate_template(rules: &[LifecycleRule]) -> String {
    let build_object = |key, value| Literal::from_entries(vec![(key, Some(value))]);
    let properties = encode_list(rules.iter().map(build_template_rule))
        .map(|rules| build_object("LifecycleConfiguration", build_object("Rules", rules)));
    let bucket = Literal::from_entries(vec![
        ("Type", encode_text("AWS::S3::Bucket")),
        ("DeletionPolicy", encode_text("Retain")),
        ("UpdateReplacePolicy", encode_text("Retain")),
        ("Properties", properties),
    ]);
    let template = Literal::from_entries(vec![
        ("AWSTemplateFormatVersion", encode_text("2010-09-09")),
        ("Resources", Some(build_object("Bucket", bucket))),
    ]);
    format_yaml(&template.into())
}

fn build_rule_block(rule: &LifecycleRule) -> HclBlock {
    let days = rule.day_count.to_string();
    let action = match rule.action {
        LifecycleAction::Expiration => HclBlock::new("expiration").with_argument("days", days),
        LifecycleAction::Transition(class) => HclBlock::new("transition")
            .with_argument("days", days)
            .with_argument("storage_class", hcl_block::quote_string(class)),
    };
    let filter =
        HclBlock::new("filter").with_argument("prefix", hcl_block::quote_string(rule.prefix));
    HclBlock::new("rule")
        .with_argument("id", hcl_block::quote_string(&rule.id))
        .with_argument("status", hcl_block::quote_string("Enabled"))
        .with_blocks([filter, action])
}

fn generate_module(label: &str, rules: &[LifecycleRule]) -> String {
    let protection = HclBlock::new("lifecycle").with_argument("prevent_destroy", "true".to_owned());
    let mut resources =
        vec![HclBlock::new_resource("aws_s3_bucket", label).with_blocks([protection])];
    if !rules.is_empty() {
        resources.push(
            HclBlock::new_resource("aws_s3_bucket_lifecycle_configuration", label)
                .with_argument("bucket", format!("aws_s3_bucket.{label}.id"))
                .with_blocks(rules.iter().map(build_rule_block)),
        );
    }
    terraform::format_resources(&resources)
}

fn build_rule_props(rule: &LifecycleRule) -> SourceNode {
    let build_text = |key, text: &str| SourceNode::from(quote_string(text)).with_key(key);
    let age = SourceNode::from(format!("Duration.days({})", rule.day_count));
    let mut members = vec![build_text("id", &rule.id)];
    members.extend((!rule.prefix.is_empty()).then(|| build_text("prefix", rule.prefix)));
    members.push(match rule.action {
        LifecycleAction::Expiration => age.with_key("expiration"),
        LifecycleAction::Transition(class) => {
            let class = SourceNode::new_call("new s3.StorageClass", [quote_string(class).into()]);
            let props = [
                class.with_key("storageClass"),
                age.with_key("transitionAfter"),
            ];
            SourceNode::new_list([SourceNode::new_object(props)]).with_key("transitions")
        }
    });
    SourceNode::new_object(members)
}

fn generate_stack(name: &str, rules: &[LifecycleRule]) -> String {
    let mut arguments: Vec<SourceNode> = vec!["this".into(), quote_string("Bucket").into()];
    if !rules.is_empty() {
        let rules = SourceNode::new_list(rules.iter().map(build_rule_props));
        arguments.push(SourceNode::new_object([rules.with_key("lifecycleRules")]));
    }
    let statement = SourceNode::new_call("this.bucket = new s3.Bucket", arguments)
        .with_affixes("", ";")
        .format_lines(OutputSyntax::TypeScript, 2);
    let duration_import = if rules.is_empty() { "" } else { "Duration, " };
    format!(
        r#"import {{ {duration_import}Stack, type StackProps }} from "aws-cdk-lib";
import * as s3 from "aws-cdk-lib/aws-s3";
import type {{ Construct }} from "constructs";

export class {name}Stack extends Stack {{
  readonly bucket: s3.Bucket;

  constructor(scope: Construct, id: string, props?: StackProps) {{
    super(scope, id, props);

{statement}  }}
}}
"#
    )
}

/// `kind` must be CloudFormation, Terraform or CDK. Appends caveats to `notes`.
pub fn generate_definition(
    kind: ExportKind,
    context: ExportContext,
    notes: &mut Vec<Message>,
) -> String {
    let rules = list_lifecycle_rules(&context.evaluation.assessment.workload, notes);
    let name = context.derive_resource_name();
    let (comment_prefix, text) = match kind {
        ExportKind::Terraform => (
            "#",
            generate_module(&names::to_snake_case(&name, "bucket"), &rules),
        ),
        ExportKind::Cdk => (
            "//",
            generate_stack(&names::to_pascal_case(&name, "bucket"), &rules),
        ),
        _ => ("#", generate_template(&rules)),
    };
    format!(
        "{}\n{text}",
        format_header_comment(context, &[], comment_prefix)
    )
}

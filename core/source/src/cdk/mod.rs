//! Reads the table constructs of the AWS CDK and of SST, with the defaults of each.

mod cfn_table;
mod props;
mod sst;
mod table;
mod table_v2;

use crate::builder::ModelBuilder;
use crate::javascript::{Call, Root, Trace};
use crate::{DiagnosticKind, SourceTable};
use props::PropsReader;
use std::collections::BTreeSet;

const INDEX_METHODS: [&str; 2] = ["addGlobalSecondaryIndex", "addLocalSecondaryIndex"];
const OVERRIDE_METHODS: [&str; 3] = [
    "addOverride",
    "addPropertyOverride",
    "addPropertyDeletionOverride",
];

/// Returns the name of the class of the CDK's DynamoDB module that `call` instantiates.
fn get_cdk_class(call: &Call) -> Option<&str> {
    let module = call.callee.get_module_specifier()?;
    let name = call.callee.get_name();
    let is_dynamodb =
        module.contains("aws-dynamodb") || call.callee.ends_with(&["aws_dynamodb", name]);
    is_dynamodb.then_some(name)
}

/// Returns `None` if `call` does not create a table, or its keys are unresolved.
fn read_construct(reader: &mut PropsReader, call: &Call) -> Option<SourceTable> {
    let read_table = match get_cdk_class(call) {
        Some("Table") => table::read_table,
        Some("TableV2") => table_v2::read_table,
        Some("CfnTable" | "CfnGlobalTable") => cfn_table::read_table,
        _ if sst::is_sst_table(call) => sst::read_table,
        _ => return None,
    };
    let table = read_table(reader, call);
    match table {
        None => reader.report_diagnostic(DiagnosticKind::UnresolvedDeclaration, call.span),
        Some(_) if call.is_conditional => {
            reader.report_diagnostic(DiagnosticKind::ConditionalDeclaration, call.span);
        }
        Some(_) => {}
    }
    table
}

/// Adds a table for each construct in `trace`.
pub fn read_constructs(trace: &Trace, builder: &mut ModelBuilder) {
    let mut reader = PropsReader { trace, builder };
    let mut table_calls = BTreeSet::new();
    for call in trace.list_calls() {
        if call.is_new {
            let Some(table) = read_construct(&mut reader, &call) else {
                continue;
            };
            table_calls.insert(call.id);
            // A stack that is deployed to several environments may give the same table in each.
            if !reader.builder.model.tables.contains(&table) {
                reader.builder.add_table(table);
            }
            continue;
        }
        let is_on_table = matches!(call.callee.root, Root::Call(id) if table_calls.contains(&id));
        let name = call.callee.get_name();
        if is_on_table && OVERRIDE_METHODS.contains(&name) {
            reader.report_diagnostic(DiagnosticKind::UnsupportedSetting, call.span);
        } else if !is_on_table && INDEX_METHODS.contains(&name) {
            reader.report_diagnostic(DiagnosticKind::UnresolvedDeclaration, call.span);
        }
    }
}

//! Tests of what the weight of a sample row represents.

use crate::run::{evaluate_designs, parse_table};
use keyheat_workbench::Workbench;

/// Returns the items of a read by `field`, over 1,000 rows of weight 7 with 10 values of `shop`.
fn count_read_items(weight_column: &str, field: &str) -> f64 {
    let rows: String = (0..1000)
        .map(|row| format!("order-{},shop-{},7\n", row * 7919 % 1000, row % 10))
        .collect();
    let table = parse_table(&format!("id,shop,{weight_column}\n{rows}"));
    let mut workbench = Workbench::default();
    workbench.add_files(vec![("orders.csv".to_owned(), table)]);
    let text = format!(
        "[entity.order]\nfile = 'orders.csv'\nweight = '{weight_column}'\n\
         [[traffic]]\nop = 'read'\nby = ['{field}']\nrate = 10\n\
         [[design]]\npk = '{{{field}}}'\nsk = '{{shop}}#{{id}}'\n"
    );
    let evaluation = evaluate_designs(&mut workbench, &text).remove(0);
    let read = evaluation
        .assessment
        .workload
        .iter_step_plans()
        .next()
        .unwrap();
    read.plan.items_returned.0.round()
}

#[test]
fn unique_value_of_a_sample_is_one_item() {
    assert_eq!(count_read_items("keyheat_weight", "id"), 1.0);
    assert_eq!(count_read_items("keyheat_weight", "shop"), 700.0);
}

#[test]
fn row_with_a_count_is_that_many_items() {
    assert_eq!(count_read_items("copies", "id"), 7.0);
}

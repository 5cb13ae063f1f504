//! The arithmetic of a figure, as an expression tree.

use keyheat_messages::{Message, formatting, msg};
use keyheat_units::{AccessPatternId, StoreId};
use serde::{Deserialize, Serialize};

/// Identifies a figure of a `DesignReport`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Figure {
    BreakingPoint,
    Headroom,
    Throttled,
    ThrottleChance,
    TotalCost,
    BilledCost,
    /// The capacity units, or S3 requests, of one operation.
    Units(AccessPatternId),
    OperationCost(AccessPatternId),
    StoreCost(StoreId),
    /// An index into `Cost::options`.
    OptionCost(usize),
}

/// How a value is displayed. The label of the value names any other unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ValueFormat {
    Number,
    Bytes,
    Dollars,
    /// Dollars, with all significant digits.
    Price,
    Percent,
    Rate,
    Factor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operator {
    /// A value from the scenario, AWS or the simulation. It has no operands.
    Input,
    Sum,
    /// The first operand less the others.
    Difference,
    Product,
    Quotient,
    /// The quotient, rounded up to an integer.
    CeilingQuotient,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calculation {
    pub label: Message,
    /// The result of applying `operator` to `operands`.
    pub value: f64,
    pub format: ValueFormat,
    pub operator: Operator,
    pub operands: Vec<Calculation>,
}

/// One line of a calculation. Operands follow their result, one level deeper.
pub struct CalculationRow {
    pub depth: usize,
    pub symbol: &'static str,
    pub label: Message,
    pub value: Message,
}

impl Calculation {
    pub(crate) fn from_input(label: Message, format: ValueFormat, value: f64) -> Self {
        Self {
            label,
            value,
            format,
            operator: Operator::Input,
            operands: Vec::new(),
        }
    }

    pub(crate) fn new(
        label: Message,
        format: ValueFormat,
        operator: Operator,
        operands: Vec<Self>,
    ) -> Self {
        let values = operands.iter().map(|operand| operand.value);
        let divide = |left: f64, right: f64| if left == 0.0 { 0.0 } else { left / right };
        let value = match operator {
            Operator::Input | Operator::Sum => values.reduce(|left, right| left + right),
            Operator::Difference => values.reduce(|left, right| left - right),
            Operator::Product => values.reduce(|left, right| left * right),
            Operator::Quotient => values.reduce(divide),
            Operator::CeilingQuotient => values.reduce(divide).map(|value| (value - 1e-9).ceil()),
        };
        Self {
            label,
            value: value.unwrap_or(0.0),
            format,
            operator,
            operands,
        }
    }

    pub(crate) fn format_value(&self) -> Message {
        let text = match self.format {
            ValueFormat::Number => return msg!("calculation-number", n = self.value),
            ValueFormat::Rate => return formatting::format_rate(self.value),
            ValueFormat::Factor => return msg!("times", n = self.value),
            ValueFormat::Bytes => formatting::format_bytes(self.value),
            ValueFormat::Dollars => formatting::format_dollars(self.value),
            ValueFormat::Price => format!(
                "${}",
                formatting::round_to_significant_digits(self.value, 6)
            ),
            ValueFormat::Percent => formatting::format_percent(self.value),
        };
        msg!("text", text = text)
    }

    fn append_rows(&self, depth: usize, symbol: &'static str, rows: &mut Vec<CalculationRow>) {
        let label = match self.operator {
            Operator::CeilingQuotient => msg!("calculation-rounded-up", label = self.label.clone()),
            _ => self.label.clone(),
        };
        rows.push(CalculationRow {
            depth,
            symbol,
            label,
            value: self.format_value(),
        });
        for (index, operand) in self.operands.iter().enumerate() {
            let symbol = match self.operator {
                _ if index == 0 => "=",
                Operator::Input | Operator::Sum => "+",
                Operator::Difference => "−",
                Operator::Product => "×",
                Operator::Quotient | Operator::CeilingQuotient => "÷",
            };
            operand.append_rows(depth + 1, symbol, rows);
        }
    }

    pub fn list_rows(&self) -> Vec<CalculationRow> {
        let mut rows = Vec::new();
        self.append_rows(0, "", &mut rows);
        rows
    }

    /// Calls `visit` with the label of every node.
    pub fn visit_labels(&mut self, visit: &dyn Fn(&mut Message)) {
        visit(&mut self.label);
        self.operands
            .iter_mut()
            .for_each(|operand| operand.visit_labels(visit));
    }
}

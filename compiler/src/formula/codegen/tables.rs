//! Code for tables: a binary search among their rows.

use rollvm::Limits;
use rollvm::internal::{Compare, Function, FunctionId, Local, Op, Unary};

use super::{Generator, MacroScope};
use crate::formula::ast::{NodeId, Row, Table};
use crate::formula::reach::Reach;

/// One search for the row that has a number.
#[derive(Clone, Copy)]
struct Search<'s> {
    number: Local,
    /// What the tests so far leave that it can be.
    within: Reach,
    is_whole: bool,
    /// The code for a number that has no row.
    miss: &'s [Op],
    subject: NodeId,
}

impl Generator<'_, '_> {
    pub(super) fn table(&mut self, table: &Table, scope: &mut MacroScope) {
        // Tables recurse on the Rust stack, and the parser limits their depth only within one macro.
        let most = Limits::default().nesting;
        if self.open_tables >= most {
            let message = format!("this table has to be written out inside {most} others");
            return self.refuse("too-nested", table.end, scope, &message, "name it, as a macro");
        }
        self.open_tables += 1;
        if table.is_from_file
            && !is_covered(&merged(&table.rows), self.program.ast.reach(table.subject))
        {
            let function = self.roll_until_in_a_row(table, scope);
            self.emitter.op(Op::Call(function));
        } else {
            self.expression(table.subject, scope);
        }
        let number = self.emitter.local();
        let search = self.start_search(table, number, &[]);
        let miss = &[Op::Get(number), Op::Unary(Unary::NoRow)];
        let value = &mut |this: &mut Self, row: &Row, scope: &mut MacroScope| {
            this.expression(row.value, scope)
        };
        self.search(&table.rows, Search { miss, ..search }, scope, value);
        self.open_tables -= 1;
    }

    fn expression(&mut self, root: NodeId, scope: &mut MacroScope) {
        self.nodes(self.program.ast.nodes[root].first as usize..root + 1, scope);
    }

    /// A function that rolls the subject, and calls itself if there is no row for that. A table in a file
    /// has no parameters to pass on.
    fn roll_until_in_a_row(&mut self, table: &Table, scope: &MacroScope) -> FunctionId {
        let name = Some(self.emitter.intern(&self.program.defs[scope.def.0].name));
        let function = self.emitter.declare(Function { name, ..Function::default() });
        let (outer, scope) = (self.emitter.write_to(function), &mut scope.afresh());
        self.expression(table.subject, scope);
        let number = self.emitter.local();
        let search = self.start_search(table, number, &[Op::Int(0)]);
        self.search(&merged(&table.rows), search, scope, &mut |this, _, _| {
            this.emitter.op(Op::Int(1))
        });
        self.emitter.ops([Op::If, Op::Get(number), Op::Else, Op::Call(function), Op::End]);
        self.emitter.write_to(outer);
        function
    }

    /// Takes the subject's number off the stack.
    fn start_search<'s>(&mut self, table: &Table, number: Local, miss: &'s [Op]) -> Search<'s> {
        self.emitter.op(Op::Set(number));
        let reach = self.program.ast.reach(table.subject);
        let within = reach.unwrap_or(Reach::ALL);
        Search { number, within, is_whole: reach.is_some(), miss, subject: table.subject }
    }

    fn search(
        &mut self,
        rows: &[Row],
        search: Search<'_>,
        scope: &mut MacroScope,
        value: &mut impl FnMut(&mut Self, &Row, &mut MacroScope),
    ) {
        let Search { number, within, .. } = search;
        let test = |op, edge| [Op::Get(number), Op::number(edge), Op::Compare(op), Op::If];
        let (lower, upper) = rows.split_at(rows.len() / 2);
        let Some(row) = upper.first().filter(|_| !self.is_stuck()) else { return };
        if !lower.is_empty() {
            let below = if search.is_whole { row.low.ceil() - 1.0 } else { row.low };
            self.emitter.ops(test(Compare::Less, row.low));
            self.search(
                lower,
                Search { within: Reach { high: below.min(within.high), ..within }, ..search },
                scope,
                value,
            );
            self.emitter.op(Op::Else);
            self.search(
                upper,
                Search { within: Reach { low: row.low.max(within.low), ..within }, ..search },
                scope,
                value,
            );
            return self.emitter.op(Op::End);
        }
        let guards = [
            (within.low < row.low).then(|| test(Compare::AtLeast, row.low)),
            (within.high > row.high).then(|| test(Compare::AtMost, row.high)),
        ];
        self.emitter.ops(guards.into_iter().flatten().flatten());
        value(self, row, scope);
        self.point_at(scope, self.program.ast.nodes[search.subject].span);
        for _ in guards.iter().flatten() {
            self.emitter.ops([Op::Else].iter().chain(search.miss).chain(&[Op::End]).copied());
        }
    }
}

/// Ascending rows of whole numbers, with each run of neighbours as one.
fn merged(rows: &[Row]) -> Vec<Row> {
    let runs = rows.chunk_by(|a, b| a.high + 1.0 == b.low);
    runs.map(|run| Row { high: run[run.len() - 1].high, ..run[0] }).collect()
}

fn is_covered(runs: &[Row], reach: Option<Reach>) -> bool {
    let Reach { low, high } = reach.unwrap_or(Reach::ALL);
    runs.iter().any(|run| run.low <= low && high <= run.high)
}

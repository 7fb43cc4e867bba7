//! Holding a formula to the inputs that its host has declared.

use rollvm::internal::{did_you_mean, listed, quoted};

use super::ast::Kind;
use super::resolve::{Meaning, Resolved};
use super::store::Layers;
use crate::diagnostic::Report;

/// Reports each name that is neither defined nor declared. Returns `None` if any is an error.
pub(super) fn check(program: &Resolved<'_>, store: Layers<'_>, report: &mut Report) -> Option<()> {
    let mut is_seen = vec![false; program.defs.len()];
    for (user, node) in program.nodes() {
        let (Kind::Name(index), Some((id, _))) =
            (program.ast.nodes[node].kind, program.named(node))
        else {
            continue;
        };
        let (def, span) = (&program.defs[id.0], program.ast.names[index as usize].span);
        let is_new = !std::mem::replace(&mut is_seen[id.0], true);
        if !is_new || def.meaning != Meaning::Undefined || store.is_declared(&def.name) {
            continue;
        }
        let message = format!("{} is neither defined nor a declared input", quoted(&def.name));
        let undeclared = || program.defs[user.0].text.error("undeclared-name", span, message);
        if !def.uses.optional {
            report.error(|| {
                let own = program.defs.iter().filter(|def| def.meaning != Meaning::Undefined);
                let defined = own.map(|def| &*def.name).chain(store.names_around(&def.name));
                let near = did_you_mean(&def.name, store.declared().chain(defined));
                let all = Some(listed(store.declared())).filter(|all| !all.is_empty());
                undeclared().maybe_help(near.or(all.map(|all| format!("the inputs are {all}"))))
            });
        } else if let Some(help) = did_you_mean(&def.name, store.declared()) {
            // It may be 0 for want of a value, which hides a slip.
            report.warn(|| undeclared().with_help(help).into_warning());
        }
    }
    (!report.has_errors()).then_some(())
}

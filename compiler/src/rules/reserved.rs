//! The built-in actions and columns, whose names no declaration may take.

#[derive(Clone, Copy)]
pub(super) enum Action {
    SetVar,
    SetFlag,
    Call,
    Sequence,
    Branch,
    Repeat,
    ForEachPlayer,
    Wait,
    Signal,
    Retrigger,
}

/// Each built-in action, with its keys beside `type` and `when`.
pub(super) const ACTIONS: [(&str, Action, &[&str]); 10] = [
    ("set_var", Action::SetVar, &["var", "scope", "op", "value", "times"]),
    ("set_flag", Action::SetFlag, &["name", "scope", "value"]),
    ("call", Action::Call, &["function", "args"]),
    ("sequence", Action::Sequence, &["functions"]),
    ("branch", Action::Branch, &["left", "cmp", "right", "then", "else"]),
    ("repeat", Action::Repeat, &["count", "function"]),
    ("for_each_player", Action::ForEachPlayer, &["who", "function"]),
    ("wait", Action::Wait, &["seconds"]),
    ("signal", Action::Signal, &["name"]),
    ("retrigger", Action::Retrigger, &["times"]),
];

/// A column that every sheet may have.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Fixed {
    Owner,
    Order,
    Trigger,
    ChanceNum,
    ChanceDen,
    FirstOnly,
    Scope,
    ScopeCount,
    Condition,
    Operation,
}

pub(super) const FIXED: [(&str, Fixed); 10] = [
    ("owner", Fixed::Owner),
    ("order", Fixed::Order),
    ("trigger", Fixed::Trigger),
    ("chance_num", Fixed::ChanceNum),
    ("chance_den", Fixed::ChanceDen),
    ("first_only", Fixed::FirstOnly),
    ("scope", Fixed::Scope),
    ("scope_count", Fixed::ScopeCount),
    ("condition.$type", Fixed::Condition),
    ("operation.$type", Fixed::Operation),
];

/// A heading as it is compared: its case, and what stands between its words, do not matter.
pub(super) fn folded(heading: &str) -> String {
    heading.to_lowercase().replace(". ", ".").replace([' ', '-'], "_")
}

pub(super) fn fixed(heading: &str) -> Option<Fixed> {
    let heading = folded(heading);
    let is_it = |name: &str| name == heading || name.strip_suffix(".$type") == Some(&heading);
    FIXED.iter().find(|(name, _)| is_it(name)).map(|&(_, column)| column)
}

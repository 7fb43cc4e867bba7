//! Formulas as the roll-a-d6 library reads them.

pub(super) const CHOICES: super::Choices = super::Choices {
    division_rounds_down: true,
    compares_each_die: false,
    short_circuits: false,
    clauses_share_instances: false,
};

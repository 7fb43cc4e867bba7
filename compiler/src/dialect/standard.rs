//! The language of the manual.

pub(super) const CHOICES: super::Choices = super::Choices {
    division_rounds_down: false,
    compares_each_die: true,
    short_circuits: true,
    clauses_share_instances: true,
};

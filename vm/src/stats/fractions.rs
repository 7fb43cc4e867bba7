//! Probabilities as exact fractions.

/// Weights out of one total. Reducing them costs more than finding them, so it waits until asked.
#[cfg(feature = "exact")]
#[derive(Clone)]
pub(crate) struct Fractions {
    pub weights: Vec<dashu_int::UBig>,
    pub total: dashu_int::UBig,
}

/// Without exact arithmetic there are never any fractions.
#[cfg(not(feature = "exact"))]
#[derive(Clone)]
pub(crate) enum Fractions {}

impl Fractions {
    /// One probability in lowest terms.
    #[cfg(feature = "exact")]
    pub fn reduced(&self, index: usize) -> String {
        let shared = dashu_base::Gcd::gcd(&self.weights[index], &self.total);
        format!("{}/{}", &self.weights[index] / &shared, &self.total / &shared)
    }

    #[cfg(not(feature = "exact"))]
    pub fn reduced(&self, _: usize) -> String {
        match *self {}
    }
}

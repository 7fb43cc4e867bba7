//! A compiled formula's distributions and samples.

use rollvm::Error;
use rollvm_compiler::host::{Analysis, Answer, Failure, Method, Reply, Simulation, View};
use serde::Deserialize;
use serde_json::{Value, json};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::fault::{Thrown, bad_option, diagnostics, options, thrown};
use crate::job::{Job, seed};

/// How many named outcomes a page lists before it gathers the rest.
const MOST_NAMES: usize = 200;
/// This many doubles take 128 MiB, which WebAssembly never gives back.
const MOST_SAMPLES: usize = 1 << 24;

#[derive(Deserialize)]
struct Request {
    samples: Option<u64>,
    low: u32,
    high: u32,
}

impl Job {
    fn analyse(
        &self,
        request: &str,
        mut each: impl FnMut(&Answer),
    ) -> Result<Reply<Analysis>, Thrown> {
        let Request { samples, low, high } = options(request)?;
        let method = match samples {
            None => Method::Odds,
            Some(0) => return Err(bad_option("there must be at least one sample")),
            Some(samples) => Method::Simulation(Simulation::new(samples, seed(low, high))),
        };
        let found = self.job.analyse_with(
            method,
            |_, _| true,
            |reply| {
                each(reply.output);
                Ok::<(), Failure>(())
            },
        );
        found.map_err(|failure| self.thrown(&failure))
    }
}

#[wasm_bindgen]
impl Job {
    /// The answer for each swept value, or the only one.
    pub fn odds(&self, request: &str) -> Result<String, Thrown> {
        let mut answers = Vec::new();
        let reply = self.analyse(request, |it| answers.extend(serde_json::to_string(it)))?;
        let warnings = diagnostics(&reply.warnings, self.start);
        Ok(format!(r#"{{"answers":[{}],"warnings":{warnings}}}"#, answers.join(",")))
    }

    pub fn charts(&self, request: &str) -> Result<String, Thrown> {
        let Reply { output, warnings, .. } = self.analyse(request, |_| ())?;
        let view =
            |view| json!({ "charts": output.charts(view, MOST_NAMES), "svg": output.svg_of(view) });
        let results = output.answer().results().iter().filter(|_| self.job.unknown().is_none());
        let summaries = results.map(|it| {
            json!({
                "clause": it.clause(),
                "mean": it.mean(),
                "stddev": it.stddev(),
                "min": it.min(),
                "median": it.quantile(0.5),
                "max": it.max(),
                "isOpen": it.tail() > 0.0,
                "given": it.given(),
            })
        });
        let all = json!({
            "exactly": view(View::Exactly),
            "atLeast": view(View::AtLeast),
            "atMost": view(View::AtMost),
            "summaries": Value::from_iter(summaries),
            "note": output.answer().footnote(),
            "warnings": diagnostics(&warnings, self.start),
        });
        Ok(all.to_string())
    }

    pub fn csv(&self, request: &str) -> Result<String, Thrown> {
        Ok(self.analyse(request, |_| ())?.output.csv().map_err(thrown)?.to_string())
    }

    pub fn sample(&self, count: f64, low: u32, high: u32) -> Result<Vec<f64>, Thrown> {
        if count > MOST_SAMPLES as f64 {
            let said = format!("one call gives at most {MOST_SAMPLES} samples");
            return Err(thrown(Error::new("too-many-samples", said).with_help("ask in parts")));
        }
        let mut samples = vec![0.0; count as usize];
        self.job.sample(seed(low, high), &mut samples).map_err(|failure| self.thrown(&failure))?;
        Ok(samples)
    }
}

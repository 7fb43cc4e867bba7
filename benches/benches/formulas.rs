//! Every workload under criterion, for watching one change. The peers join with `--features peers`.

use std::time::Instant;

use criterion::Criterion;
use rollvm_benches::entities::Crowd;
use rollvm_benches::timing::Work;
use rollvm_benches::workloads::{POOLS, PROGRAMS};
use rollvm_benches::{contenders, games};

fn group(criterion: &mut Criterion, name: &str, contenders: Vec<(&str, Work<'_>)>) {
    let mut group = criterion.benchmark_group(name);
    for (name, mut work) in contenders {
        group.bench_function(name, |bencher| {
            bencher.iter_custom(|count| {
                let start = Instant::now();
                work(count);
                start.elapsed()
            });
        });
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    for workload in POOLS.iter().chain(&PROGRAMS) {
        let mut all = contenders::rolls(workload);
        all.extend(contenders::preparations(workload));
        #[cfg(feature = "peers")]
        all.extend(
            rollvm_benches::peers::rolls(workload)
                .into_iter()
                .chain(rollvm_benches::peers::preparations(workload)),
        );
        group(&mut criterion, workload.name, all);
    }
    for game in games::shapes().iter().chain(&games::examples()) {
        group(&mut criterion, game.name, Crowd::new(game).rolls());
    }
    group(&mut criterion, "floor", vec![("words", contenders::floor())]);
    criterion.final_summary();
}

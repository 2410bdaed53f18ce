//! The queries on a project's state, each from a fresh view of the files, at two sizes.

#![allow(missing_docs, clippy::unwrap_used)]

use std::cell::LazyCell;

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use gsd_cli::Gsd;
use gsd_core::rules;

fn queries(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("state");
    group.sample_size(20);
    for tasks in gsd_benches::SIZES {
        let folder = tempfile::tempdir().unwrap();
        // Built on first use, so that a filtered or merely listed run does not pay for it.
        let project = LazyCell::new(|| {
            let next = gsd_benches::generate(folder.path(), tasks);
            let gsd = Gsd::open(folder.path()).unwrap();
            assert_eq!(rules::position(&gsd.project(), None).next.unwrap().id, next);
            gsd
        });
        group.bench_function(BenchmarkId::new("next", tasks), |bencher| {
            let gsd = &*project;
            bencher.iter(|| rules::position(&gsd.project(), None));
        });
        group.bench_function(BenchmarkId::new("list", tasks), |bencher| {
            let gsd = &*project;
            bencher.iter(|| gsd.list());
        });
        group.bench_function(BenchmarkId::new("digest", tasks), |bencher| {
            let gsd = &*project;
            bencher.iter(|| gsd_context::digest(&gsd.project()));
        });
    }
    group.finish();
}

criterion_group!(benches, queries);
criterion_main!(benches);

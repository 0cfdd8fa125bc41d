//! The same cases under criterion, for comparing a change with the run before it.

use criterion::{Criterion, criterion_group, criterion_main};
use kubecodec_benches::cases;
use kubecodec_benches::pods::Pods;

fn each_case(criterion: &mut Criterion) {
    let pods = Pods::from_environment().expect("the pods can be read");
    let mut out = Vec::new();
    for mut case in cases::all(&pods).expect("the cases can be set up") {
        case.check().expect("both sides agree");
        let mut group = criterion.benchmark_group(case.name);
        group.sample_size(20);
        for (name, work) in [("kubecodec", &mut case.ours), (case.peer_name, &mut case.peer)] {
            group.bench_function(name, |bencher| {
                bencher.iter(|| {
                    out.clear();
                    work(&mut out).expect("it worked in the check");
                });
            });
        }
    }
}

criterion_group!(benches, each_case);
criterion_main!(benches);

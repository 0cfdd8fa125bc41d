.PHONY: serve test lint lint-workspace lint-features conformance e2e e2e-storage kube-examples fuzz check-packages check-openapi check-advisories
.PHONY: bench bench-writes bench-criterion load-programs bench-server bench-cluster bench-proxy bench-watch bench-client bench-scale soak

# A read-only API server over built-in samples. `make serve ARGS='--listen 9000 pods.json'` serves files.
serve:
	cargo run --locked --package kubecodec-cli -- serve $(ARGS)

# Every test that works offline. Many sit out a deadline, so two run on each core.
test: export RUST_TEST_THREADS ?= $(shell echo $$((2 * $$(getconf _NPROCESSORS_ONLN 2>/dev/null || echo 2))))
test:
	cargo test --locked --all-features

lint: lint-workspace lint-features

# Needs shellcheck and cargo-deny.
lint-workspace:
	cargo fmt --all --check
	rustfmt --check --edition 2024 fuzz/targets/*.rs
	cargo clippy --locked --workspace --all-targets --all-features -- -D warnings
	shellcheck .ci/run scripts/*
	cargo deny --locked check licenses sources

# Each feature set, the fuzz targets and the public API. Nothing is linked, so libFuzzer is not compiled.
# These have target folders of their own, so they can run beside the tests.
lint-features:
	for features in '' axum08 client kube5 patch prost014 server; do \
		K8S_OPENAPI_ENABLED_VERSION=1.34 cargo clippy --locked --package kubecodec --features "$$features" \
			--target-dir target/features -- -D warnings || exit; \
	done
	for features in '' etcd kube5; do \
		K8S_OPENAPI_ENABLED_VERSION=1.34 cargo clippy --locked --package kubecodec-apiserver --features "$$features" \
			--target-dir target/features -- -D warnings || exit; \
	done
	for features in '' etcd kube5; do \
		K8S_OPENAPI_ENABLED_VERSION=1.34 cargo clippy --locked --package kubecodec-cluster --features "$$features" \
			--target-dir target/features -- -D warnings || exit; \
	done
	for crate in apiserver cluster proxy; do \
		K8S_OPENAPI_ENABLED_VERSION=1.34 cargo clippy --locked --package kubecodec-$$crate --no-default-features \
			--target-dir target/features -- -D warnings || exit; \
	done
	CUSTOM_LIBFUZZER_PATH=./libunlinked.a CUSTOM_LIBFUZZER_STD_CXX=none cargo clippy --manifest-path fuzz/Cargo.toml --target-dir target/features -- -D warnings
	cargo run --quiet --locked --package xtask --target-dir target/features -- api --check

# The bytes that were recorded from kube-apiserver, through `kubecodec convert`.
conformance:
	cargo test --locked --package kubecodec-cli --test goldens

# Tests against a real control plane. `make e2e FILTER=tables` runs some of them.
e2e:
	scripts/e2e $(FILTER)

# Those of them that depend on the release of etcd. `make e2e-storage ETCD=/path/to/etcd` runs them on another release.
e2e-storage:
	scripts/e2e writable::etcd writable::replicas writable::shared caching:: proxy::cache_rights

# The manual's examples that need kube-rs. With these packages it shares the build of `make e2e`.
kube-examples:
	cargo test --locked --doc --package kubecodec-cli --package aggregated-example --package kubecodec-e2e

# Followed by the one feature that a program needs.
BENCHES = --locked --package kubecodec-benches --no-default-features --features

# Each path against its peer. PODS_JSON and PODS_PROTOBUF name other input, and CASES picks cases.
bench:
	RUSTFLAGS='-C target-cpu=native' cargo build --locked --release --package sonic-peer --target-dir target/native
	NATIVE_SONIC=target/native/release/sonic-peer cargo run --release $(BENCHES) peers --bin ratios -- $(CASES)

# How the time of a write grows with a keyed list, and with the number of managers.
bench-writes:
	cargo run --release $(BENCHES) writes --bin writes

bench-criterion:
	cargo bench $(BENCHES) peers --bench cases -- $(CASES)

# Installs from the packaged crates and from git, outside the checkout, and tries the results.
check-packages:
	scripts/check-packages

# Needs cargo-deny, which fetches RustSec's database. Its findings change with no commit, so CI leaves it out.
check-advisories:
	cargo deny --locked check advisories

# The OpenAPI documents, through a standard validator. Needs Python, and PyPI the first time.
check-openapi:
	scripts/check-openapi

# Load tests over real sockets, for Linux. Each writes its tables under target/bench/.
LOAD = $(or $(CARGO_TARGET_DIR),target)/release/kubecodec-load
SOAK_SECONDS ?= 60

load-programs:
	cargo build --release --package kubecodec-cli $(BENCHES) kubecodec-benches/load

bench-server: load-programs
	$(LOAD) server $(CASES)

bench-cluster: load-programs
	$(LOAD) cluster

# `make bench-proxy PARTS='informers latency'` runs some of it. The part `trim` needs Python, and PyPI the first
# time. The part `informers` needs ETCD=/path/to/etcd, of release 3.5.13 or later.
bench-proxy: load-programs
ifneq ($(filter trim,$(or $(PARTS),trim)),)
	python3 -m venv target/clients && target/clients/bin/pip install --quiet kubernetes lightkube
endif
	PATH="$(CURDIR)/target/clients/bin:$$(scripts/control-plane install):$$PATH" $(LOAD) proxy $(PARTS)

bench-watch: load-programs
	ulimit -n 8192 && $(LOAD) watch

bench-client: load-programs
	$(LOAD) client

# Needs 5 GB of temporary files. `make bench-scale PARTS='lists cache'` runs some of it.
bench-scale: load-programs
	$(LOAD) scale $(PARTS)

soak: load-programs
	$(LOAD) soak --seconds $(SOAK_SECONDS) $(PARTS)

# Fuzzes each target for five minutes. `make fuzz TARGETS=json FUZZ_SECONDS=60` runs one for a minute.
fuzz:
	scripts/fuzz $(TARGETS)

.PHONY: e2e

# Tests against a real control plane. `make e2e FILTER=tables` runs some of them.
e2e:
	scripts/e2e $(FILTER)

.PHONY: load-programs bench-server bench-watch bench-client soak

# Load tests over real sockets, for Linux. Each writes its tables under target/bench/.
LOAD = $(or $(CARGO_TARGET_DIR),target)/release/kubecodec-load
SOAK_SECONDS ?= 60

load-programs:
	cargo build --release --package kubecodec-cli --package kubecodec-load

bench-server: load-programs
	$(LOAD) server

bench-watch: load-programs
	ulimit -n 8192 && $(LOAD) watch

bench-client: load-programs
	$(LOAD) client

soak: load-programs
	$(LOAD) soak --seconds $(SOAK_SECONDS)

# Fuzzes each target for five minutes. `make fuzz TARGETS=json FUZZ_SECONDS=60` runs one for a minute.
.PHONY: fuzz
fuzz:
	scripts/fuzz $(TARGETS)

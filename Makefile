.PHONY: e2e

# Tests against a real control plane. `make e2e FILTER=tables` runs some of them.
e2e:
	scripts/e2e $(FILTER)

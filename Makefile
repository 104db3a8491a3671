.PHONY: build test test-live lint fuzz simulate race bench bench-sandbox bench-languages bench-router bench-patterns bench-load bench-peer bench-replicas bench-neighbours bench-tricks bench-waits bench-search bench-words bench-orgs bench-audit dist

build:
	go build -o baton ./cmd/baton

test:
	go test -vet=off ./...

# The first run needs Python, CMake and a C++ compiler. The comparison with the OpenAI Agents SDK needs npm.
test-live:
	.ci/live-model go test -tags live -run Live -timeout 4h -p 1 -count 1 -v ./host ./host/internal/app/liveeval ./host/internal/outbound/model ./host/internal/turn/prompt

# ./... skips what builds only for wasip1, testdata, and other modules. `unused` cannot see that go:wasmexport uses a function.
GUESTS = ./plugins/sdk/... $(dir $(wildcard ./plugins/examples/*/main.go)) ./plugins/examples/internal/... ./plugins/examples/showcase/... \
	./plugins/sdk/go/testdata/minimal ./plugins/sdk/go/testdata/guard ./host/internal/testkit/hosttest/puppet/guest ./host/internal/testkit/patterns/guest \
	./sandbox/testdata/guest ./sandbox/guesttest/testdata/add
LINT_GUESTS = GOOS=wasip1 GOARCH=wasm golangci-lint run --disable unused

lint:
	golangci-lint run --build-tags wasmtime,live,browser ./...
	$(LINT_GUESTS) $(GUESTS)
	cd sandbox/bench && golangci-lint run --build-tags wasmtime . && $(LINT_GUESTS) ./guest/...
	shellcheck .ci/run .ci/dist .ci/check-dist .ci/fuzz .ci/postgres .ci/live-model .ci/live/build-llama .ci/steps/*

simulate:
	BATON_SIMULATE=30m go test -count 1 -v -timeout 40m -run ThePromises ./host/internal/testkit/simulation
	BATON_SIMULATE_FAULTS=1 go test -count 1 -v -timeout 60m -run PlantedFaults ./host/internal/testkit/simulation

race:
	go test -race -tags wasmtime -timeout 60m ./...

FUZZTIME ?= 5m
fuzz:
	.ci/fuzz $(FUZZTIME)

# Run these on a quiet machine. docs/figures.md has the results.
bench: bench-sandbox bench-languages bench-router bench-patterns bench-load bench-peer bench-replicas bench-neighbours bench-tricks bench-waits bench-search bench-words bench-orgs bench-audit

bench-sandbox:
	cd sandbox/bench && go run -tags wasmtime . calls && go run -tags wasmtime . scale

# It needs npm, and uv or pip.
bench-languages:
	cd sandbox/bench && go run -tags wasmtime . languages

bench-router:
	go test -run '^$$' -bench . ./host/internal/router

bench-patterns:
	go test -count 1 -v ./host/internal/testkit/patterns

bench-load:
	go run ./host/internal/testkit/loadbench

# It needs npm.
bench-peer:
	go run ./host/internal/testkit/loadbench -only peer

# It needs Linux, and PostgreSQL's programs.
bench-replicas:
	trap '.ci/postgres stop' EXIT; go run ./host/internal/testkit/loadbench -only replicas -database "$$(.ci/postgres start)"

# It reads /proc, so it needs Linux.
bench-neighbours:
	go run ./host/internal/testkit/loadbench -only neighbours

# One process for each size, since it reports the peak of memory.
bench-orgs:
	for each in 10 45 15; do go test -run '^$$' -bench "Organisations/each=$$each," -benchtime 1x -timeout 30m ./host/internal/app || exit; done

bench-tricks:
	go test -run '^$$' -bench . -benchtime 20x ./host/internal/testkit/tricks

bench-search:
	BATON_TEST_FULL=1 go test -run '^$$' -bench Search -benchtime 10x ./host/cli

# BATON_TEST_POSTGRES adds PostgreSQL.
bench-words:
	go test -vet=off -run '^$$' -bench SearchOf100k -benchtime 10x -timeout 30m ./host/internal/storage/store

# It reads /proc, so it needs Linux. BATON_TEST_POSTGRES adds PostgreSQL.
bench-audit:
	go test -vet=off -run '^$$' -bench AuditMemory -benchtime 1x -timeout 30m ./host/cli

bench-waits:
	go test -run '^$$' -bench TenThousandWaiting -benchtime 1x ./host/internal/turn
	go test -run '^$$' -bench GoingOn -benchtime 5x -count 5 ./host/internal/turn

dist:
	.ci/dist

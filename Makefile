PREFIX ?= /usr/local
GO ?= go
TOOLS := $(or $(ZARRFS_TOOLS),$(HOME)/.cache/zarrfs-tools)

.PHONY: build demo test lint stress bench install uninstall dist clean

build: zarrfs

# A real target, so that `sudo make install` after `make` needs no Go.
zarrfs: go.mod go.sum $(shell find . -name '*.go' -o -name '*.s' -o -name '*.html')
	CGO_ENABLED=0 $(GO) build -o $@ ./cmd/zarrfs
	@touch $@

demo: zarrfs
	@examples/demo.sh ./zarrfs

# This is go test, with a list of the skipped tests at the end. Results are not cached, since go test cannot see what
# the binary under test is built from.
test:
	GO=$(GO) $(GO) run ./integration/runtests -count=1 $(TESTFLAGS) ./...

lint: export PATH := $(TOOLS)/programs/bin:$(TOOLS)/python/bin:$(PATH)
lint:
	$(GO) vet ./...
	golangci-lint run
	ruff check .
	git ls-files -z '*.py' | xargs -0 dirname | sort -u | xargs -n 1 mypy
	CGO_ENABLED=0 GOOS=darwin $(GO) build -o /dev/null ./cmd/zarrfs

# STRESS is how long the readers run. ZARRFS_SEED=N repeats a run.
STRESS ?= 10m
stress:
	ZARRFS_STRESS=$(STRESS) $(GO) test -count=1 -race -timeout 0 -v ./integration/stress

bench:
	.ci/install zarr-python tensorstore
	$(GO) run ./integration/bench $(BENCH)

install: zarrfs
	packaging/install.sh ./zarrfs ./zarrfs "$(DESTDIR)$(PREFIX)"

uninstall:
	cd "$(DESTDIR)$(PREFIX)" && rm -f bin/zarrfs share/man/man1/zarrfs*.1 share/bash-completion/completions/zarrfs \
		share/zsh/site-functions/_zarrfs share/fish/vendor_completions.d/zarrfs.fish

dist: zarrfs
	GO=$(GO) packaging/dist.sh ./zarrfs dist

clean:
	rm -rf zarrfs dist

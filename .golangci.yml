version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    # Each layer may import the packages that its rule allows, and no other of the project. A "$" ends a whole name.
    depguard:
      rules:
        internal:
          files: ["${base-path}/internal/**", "!$test"]
          list-mode: lax
          deny: &project
            - pkg: github.com/zarrfs/zarrfs
              desc: a layer imports only those below it, as docs/architecture.md says
          allow:
            - github.com/zarrfs/zarrfs/internal/
        cache:
          files: ["${base-path}/cache/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/zarrfs/zarrfs/internal/
            - github.com/zarrfs/zarrfs/cache
        store:
          files: ["${base-path}/store/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/zarrfs/zarrfs/internal/
            - github.com/zarrfs/zarrfs/cache
            - github.com/zarrfs/zarrfs/store
            - github.com/zarrfs/zarrfs/zarrcore/grid$
        shard:
          files: ["${base-path}/shard/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/zarrfs/zarrfs/internal/
            - github.com/zarrfs/zarrfs/cache
            - github.com/zarrfs/zarrfs/store$
            - github.com/zarrfs/zarrfs/shard
        zarrcore:
          files: ["${base-path}/zarrcore/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/zarrfs/zarrfs/internal/
            - github.com/zarrfs/zarrfs/cache
            - github.com/zarrfs/zarrfs/store$
            - github.com/zarrfs/zarrfs/store/watchdog$
            - github.com/zarrfs/zarrfs/shard
            - github.com/zarrfs/zarrfs/zarrcore
        conventions:
          files: ["${base-path}/conventions/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/zarrfs/zarrfs/internal/
            - github.com/zarrfs/zarrfs/cache
            - github.com/zarrfs/zarrfs/store$
            - github.com/zarrfs/zarrfs/zarrcore
            - github.com/zarrfs/zarrfs/conventions
        view:
          files: ["${base-path}/view/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/zarrfs/zarrfs/internal/
            - github.com/zarrfs/zarrfs/cache
            - github.com/zarrfs/zarrfs/store$
            - github.com/zarrfs/zarrfs/shard
            - github.com/zarrfs/zarrfs/zarrcore
            - github.com/zarrfs/zarrfs/conventions
            - github.com/zarrfs/zarrfs/view
        library:
          files: ["${base-path}/*.go", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/zarrfs/zarrfs/internal/
            - github.com/zarrfs/zarrfs/cache
            - github.com/zarrfs/zarrfs/store
            - github.com/zarrfs/zarrfs/zarrcore
            - github.com/zarrfs/zarrfs/conventions
            - github.com/zarrfs/zarrfs/view
        fs:
          files: ["${base-path}/fs/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/zarrfs/zarrfs$
            - github.com/zarrfs/zarrfs/internal/
            - github.com/zarrfs/zarrfs/zarrcore$
            - github.com/zarrfs/zarrfs/view
            - github.com/zarrfs/zarrfs/fs
        server:
          files: ["${base-path}/serve*/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/zarrfs/zarrfs$
            - github.com/zarrfs/zarrfs/internal/
            - github.com/zarrfs/zarrfs/zarrcore$
            - github.com/zarrfs/zarrfs/view
            - github.com/zarrfs/zarrfs/serve
        fuse:
          files: ["$all", "!${base-path}/fs/**"]
          list-mode: lax
          deny:
            - pkg: github.com/hanwen/go-fuse
              desc: only fs knows FUSE
        network:
          files: ["$all", "!$test", "!${base-path}/store/**", "!${base-path}/serve*/**", "!${base-path}/cmd/**", "!${base-path}/integration/**"]
          list-mode: lax
          deny:
            - pkg: net/http
              desc: only store fetches, and only the server serves
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling # Close on what was only read, and printing

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

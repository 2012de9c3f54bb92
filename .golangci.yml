version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        supervise-is-pure:
          list-mode: strict
          files: ["**/agent/internal/node/supervise/*.go", "!$test"]
          allow:
            - cmp$
            - encoding/json$
            - maps$
            - reflect$
            - slices$
            - strings$
            - time$
            - terraform-provider-rh/agent/internal/gpp$
            - terraform-provider-rh/internal/api$
            - terraform-provider-rh/internal/property$
        node-speaks-no-corba:
          files: ["**/agent/internal/node/*.go", "**/agent/internal/node/driver/*.go", "**/agent/internal/node/driver/exec/*.go", "!$test"]
          deny:
            - pkg: terraform-provider-rh/agent/internal/redhawk
              desc: calls to REDHAWK components belong in node/driver/sca
            - pkg: terraform-provider-rh/agent/internal/domain
              desc: a node reaches the domain only through internal/client
        drivers-only-carry-out:
          files: ["**/agent/internal/node/driver/**", "**/agent/internal/node/discover/**", "!$test"]
          deny:
            - pkg: terraform-provider-rh/agent/internal/store
              desc: only the node writes records
            - pkg: terraform-provider-rh/internal/client
              desc: only the node talks to the domain
            - pkg: terraform-provider-rh/agent/internal/domain
              desc: only the node talks to the domain
        redhawk-and-process-stand-alone:
          files: ["**/agent/internal/redhawk/**", "**/agent/internal/process/**", "!$test"]
          deny:
            - pkg: terraform-provider-rh/agent/internal/node
              desc: the node uses these packages, and not the other way round
            - pkg: terraform-provider-rh/agent/internal/domain
              desc: these packages know nothing of the domain's code
    misspell:
      ignore-rules: [repid]
    staticcheck:
      # ST1005 is off because many errors are shown to users as whole sentences.
      checks: [all, -ST1005]
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

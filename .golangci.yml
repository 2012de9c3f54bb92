version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - forbidigo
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
        model-is-plain-data:
          list-mode: strict
          files: ["**/agent/internal/{model,nodeapi}/*.go", "!$test"]
          allow:
            - cmp$
            - encoding/json$
            - fmt$
            - maps$
            - math$
            - net$ # for SplitHostPort
            - path$
            - reflect$ # for DeepEqual
            - slices$
            - strconv$
            - strings$
            - time$
            - terraform-provider-rh/agent/internal/model$
            - terraform-provider-rh/internal/api$
            - terraform-provider-rh/internal/cpulist$
        supervise-is-pure:
          list-mode: strict
          files: ["**/agent/internal/node/supervise/*.go", "!$test"]
          allow:
            - cmp$
            - encoding/json$
            - fmt$
            - maps$
            - reflect$
            - slices$
            - strings$
            - time$
            - terraform-provider-rh/agent/internal/gpp$
            - terraform-provider-rh/agent/internal/model$
            - terraform-provider-rh/agent/internal/nodeapi$
            - terraform-provider-rh/internal/api$
            - terraform-provider-rh/internal/property$
        domain-core-is-pure:
          list-mode: strict
          files:
            - "**/agent/internal/domain/{core,state,schedule,queue,rollout,liveness,adopt}/*.go"
            - "**/agent/internal/domain/queue/filer/*.go"
            - "!$test"
          allow:
            - bytes$
            - cmp$
            - crypto/hmac$
            - crypto/sha256$
            - crypto/subtle$
            - encoding/
            - errors$
            - fmt$
            - iter$
            - log/slog$ # for its levels
            - maps$
            - math$
            - math/bits$
            - net$ # for JoinHostPort
            - net/netip$
            - path$
            - reflect$ # for DeepEqual
            - slices$
            - strconv$
            - strings$
            - time$
            - terraform-provider-rh/agent/internal/domain/adopt$
            - terraform-provider-rh/agent/internal/domain/liveness$
            - terraform-provider-rh/agent/internal/domain/queue
            - terraform-provider-rh/agent/internal/domain/rollout$
            - terraform-provider-rh/agent/internal/domain/schedule
            - terraform-provider-rh/agent/internal/domain/state$
            - terraform-provider-rh/agent/internal/dedup$
            - terraform-provider-rh/agent/internal/gpp$
            - terraform-provider-rh/agent/internal/pki$ # for its types
            - terraform-provider-rh/agent/internal/store$ # for its types
            - terraform-provider-rh/agent/internal/model$
            - terraform-provider-rh/agent/internal/nodeapi$
            - terraform-provider-rh/internal/api$
            - terraform-provider-rh/internal/bundle$
            - terraform-provider-rh/internal/property$
            - terraform-provider-rh/internal/token$
        solver-knows-no-records:
          list-mode: strict
          files: ["**/agent/internal/domain/schedule/*/*.go", "!$test"]
          allow:
            - cmp$
            - encoding/binary$
            - errors$
            - fmt$
            - iter$
            - maps$
            - math$
            - math/big$
            - math/bits$
            - math/rand/v2$ # seeded
            - reflect$
            - slices$
            - sort$
            - strconv$
            - strings$
            - sync$ # for a pool of scratch space
            - unique$
            - terraform-provider-rh/agent/internal/domain/schedule/
            - terraform-provider-rh/agent/internal/affinity$
            - terraform-provider-rh/agent/internal/gpp$
            - terraform-provider-rh/agent/internal/model$
            - terraform-provider-rh/internal/api$
            - terraform-provider-rh/internal/property$
        simulator-is-repeatable:
          list-mode: strict
          files: ["**/agent/internal/sim/*.go", "!$test"]
          allow:
            - cmp$
            - encoding/json$
            - errors$
            - fmt$
            - hash/crc32$
            - io$
            - maps$
            - math$
            - math/rand/v2$ # seeded
            - reflect$
            - runtime/debug$
            - slices$
            - sort$
            - strconv$
            - strings$
            - time$
            - terraform-provider-rh/agent/internal/domain/core$
            - terraform-provider-rh/agent/internal/domain/schedule$
            - terraform-provider-rh/agent/internal/domain/state$
            - terraform-provider-rh/agent/internal/gpp$
            - terraform-provider-rh/agent/internal/node/supervise$
            - terraform-provider-rh/agent/internal/store$ # for its types
            - terraform-provider-rh/agent/internal/model$
            - terraform-provider-rh/agent/internal/nodeapi$
            - terraform-provider-rh/internal/api$
            - terraform-provider-rh/internal/property$
        node-speaks-no-corba:
          files: ["**/agent/internal/node/*.go", "**/agent/internal/node/driver/*.go", "**/agent/internal/node/driver/exec/*.go", "!$test"]
          deny:
            - pkg: terraform-provider-rh/agent/internal/redhawk
              desc: calls to REDHAWK components belong in node/driver/sca
            - pkg: terraform-provider-rh/agent/internal/domain
              desc: a node reaches the domain only through nodeclient
        drivers-only-carry-out:
          files: ["**/agent/internal/node/driver/**", "**/agent/internal/node/discover/**", "!$test"]
          deny:
            - pkg: terraform-provider-rh/agent/internal/store
              desc: only the node writes records
            - pkg: terraform-provider-rh/agent/internal/nodeclient
              desc: only the node talks to the domain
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
    forbidigo:
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: the domain's core is told the time, as DB.Now
    misspell:
      ignore-rules: [exportfs, repid]
    staticcheck:
      # ST1005 is off because many errors are shown to users as whole sentences.
      checks: [all, -ST1005]
  exclusions:
    presets:
      - std-error-handling
    rules:
      - linters: [forbidigo]
        path-except: agent/internal/(sim|domain/(core|state|schedule|queue|rollout|liveness|adopt))/
      - linters: [forbidigo]
        path: _test\.go

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

version: "2"

run:
  timeout: 15m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - gocognit
    - gocritic
    - gocyclo
    - intrange
    - lll
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - predeclared
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    # Imports point down this list and never up: cmd, controllers, webhook, balancer, policies, cluster, istio, certs, internal.
    depguard:
      rules:
        controllers:
          files: ["${base-path}/controllers/**", "!$test"]
          deny:
            - pkg: github.com/zonewarden/zonewarden/cmd
        webhook:
          files: ["${base-path}/webhook/**", "!$test"]
          deny:
            - pkg: github.com/zonewarden/zonewarden/cmd
            - pkg: github.com/zonewarden/zonewarden/controllers
        balancer:
          files: ["${base-path}/balancer/**", "!$test"]
          deny:
            - pkg: github.com/zonewarden/zonewarden/cmd
            - pkg: github.com/zonewarden/zonewarden/controllers
            - pkg: github.com/zonewarden/zonewarden/webhook
        policies:
          files: ["${base-path}/policies/**", "!$test"]
          deny:
            - pkg: github.com/zonewarden/zonewarden/cmd
            - pkg: github.com/zonewarden/zonewarden/controllers
            - pkg: github.com/zonewarden/zonewarden/webhook
            - pkg: github.com/zonewarden/zonewarden/balancer
        cluster:
          files: ["${base-path}/cluster/**", "!$test"]
          deny:
            - pkg: github.com/zonewarden/zonewarden/cmd
            - pkg: github.com/zonewarden/zonewarden/controllers
            - pkg: github.com/zonewarden/zonewarden/webhook
            - pkg: github.com/zonewarden/zonewarden/balancer
            - pkg: github.com/zonewarden/zonewarden/policies
        istio:
          files: ["${base-path}/istio/**", "!$test"]
          deny:
            - pkg: github.com/zonewarden/zonewarden/cmd
            - pkg: github.com/zonewarden/zonewarden/controllers
            - pkg: github.com/zonewarden/zonewarden/webhook
            - pkg: github.com/zonewarden/zonewarden/balancer
            - pkg: github.com/zonewarden/zonewarden/policies
            - pkg: github.com/zonewarden/zonewarden/cluster
        certs:
          files: ["${base-path}/certs/**", "!$test"]
          deny:
            - pkg: github.com/zonewarden/zonewarden/cmd
            - pkg: github.com/zonewarden/zonewarden/controllers
            - pkg: github.com/zonewarden/zonewarden/webhook
            - pkg: github.com/zonewarden/zonewarden/balancer
            - pkg: github.com/zonewarden/zonewarden/policies
            - pkg: github.com/zonewarden/zonewarden/cluster
            - pkg: github.com/zonewarden/zonewarden/istio
        internal:
          files: ["${base-path}/internal/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/zonewarden/zonewarden/internal/
          deny:
            - pkg: github.com/zonewarden/zonewarden/
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 25
    gocyclo:
      min-complexity: 18
    lll:
      line-length: 120
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - comments # A name that explains itself needs no comment.
      - std-error-handling
    rules:
      # Tests get 160 columns, and keep a long manifest or expected message in one piece.
      - linters: [lll]
        path: (^test/|_test\.go$)
        source: '^.{0,160}$|["`].{60,}["`]'

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

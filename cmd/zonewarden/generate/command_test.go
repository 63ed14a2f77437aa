package generate_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"github.com/zonewarden/zonewarden/cmd/zonewarden/check"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/cli"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/generate"
)

const shop = `
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
---
apiVersion: v1
kind: Service
metadata: {name: db, namespace: shop}
spec: {clusterIP: None}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: default, namespace: istio-system}
spec: {host: "*.local", trafficPolicy: {tls: {mode: ISTIO_MUTUAL}}}
`

const webRule = `---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata:
  labels:
    zonewarden.io/balance: enabled
  name: web-balance
  namespace: shop
spec:
  exportTo:
  - '*'
  host: web.shop.svc.cluster.local
  trafficPolicy:
    outlierDetection:
      baseEjectionTime: 30s
      consecutive5xxErrors: 0
      consecutiveGatewayErrors: 5
      interval: 10s
      maxEjectionPercent: 67
    tls:
      mode: ISTIO_MUTUAL
`

func run(command *cobra.Command, input string, args ...string) (stdout, stderr string, err error) {
	var out, notes strings.Builder
	command.SetIn(strings.NewReader(input))
	command.SetOut(&out)
	command.SetErr(&notes)
	command.SetArgs(args)
	command.SilenceUsage, command.SilenceErrors = true, true
	err = command.Execute()
	return out.String(), notes.String(), err
}

func TestPrintsTheRulesAndWhyThereAreNoMore(t *testing.T) {
	for _, args := range [][]string{{}, {"-n", "shop"}} {
		stdout, stderr, err := run(generate.Command(), shop, append(args, "-f", "-")...)
		if diff := cmp.Diff(webRule, stdout); diff != "" || err != nil {
			t.Errorf("%v: %v\n%s", args, err, diff)
		}
		if !strings.HasPrefix(stderr, "No rule for shop/db: the service is headless") {
			t.Errorf("%v: got the notes %q", args, stderr)
		}
	}
}

func TestThePrintedRulePassesCheckAndIsThenTheUsers(t *testing.T) {
	if stdout, _, err := run(check.Command(), shop+webRule, "-"); err != nil || strings.Contains(stdout, "[") {
		t.Errorf("%v: %s", err, stdout)
	}
	stdout, stderr, err := run(generate.Command(), shop+webRule, "web.shop", "-f", "-")
	if stdout != "" || !strings.Contains(stderr, "it has DestinationRule shop/web-balance") || !errors.Is(err, cli.ErrFindings) {
		t.Errorf("got %q, %q, %v", stdout, stderr, err)
	}
}

func TestBadInputPrintsNoRule(t *testing.T) {
	for want, c := range map[string]struct {
		input string
		args  []string
	}{
		`found no Service "wbe" in namespace "shop"`: {shop, []string{"wbe", "-n", "shop"}},
		`found no Service in namespace "other"`:      {shop, []string{"-n", "other"}},
		"must be":                                    {strings.Replace(shop, `host: "*.local"`, `host: [a]`, 1), nil},
	} {
		stdout, _, err := run(generate.Command(), c.input, append(c.args, "-f", "-")...)
		if stdout != "" || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want the error %q, got %v and %q", want, err, stdout)
		}
	}
}

package config_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
)

func TestAnInvalidConfigurationNamesTheKey(t *testing.T) {
	for text, key := range map[string]string{
		"mode: audit":                                    "mode: Unsupported value",
		"mode: off":                                      "mode",
		"rules: {weight-summ: warn}":                     "rules.weight-summ",
		"rules: {weight-sum: error}":                     "rules.weight-sum",
		"rules: {weight-sum: off}":                       "rules",
		"exemptable: [nothing]":                          "exemptable[0]",
		"excludedNamespaces: ['kube-*']":                 "excludedNamespaces[0]",
		"spread: {zoneMaxSkew: 0}":                       "spread.zoneMaxSkew",
		"spread: {zoneMaxSkew: one}":                     "spread.zoneMaxSkew",
		"spread: {zoneKey: 'a b'}":                       "spread.zoneKey",
		"spread: {hostKey: topology.kubernetes.io/zone}": "spread.hostKey",
		"spread: {Mode: soft}":                           `spread.Mode is an unknown field. Did you mean "mode"?`,
		"sprad: {}":                                      `sprad is an unknown field. Did you mean "spread"?`,
		"mode: warn\nmode: enforce":                      ":2: mode appears twice",
		"spread:\n  zoneMaxSkew: \"1\"":                  `:2: spread.zoneMaxSkew must be a whole number, not the text "1"`,
		"spread: {zoneMaxSkew: 4000000000}":              "spread.zoneMaxSkew is out of range",
		"mode: warn\n---\nspread: {mode: strict}":        "more than one document",
		"audit: {interval: 1}":                           "audit.interval",
		"audit: {interval: 1d}":                          "audit.interval",
		"balancer: {maxOverloadPercent: -1}":             "balancer.maxOverloadPercent",
		"balancer: {prometheus: {url: 'prom:9090'}}":     "balancer.prometheus.url",
		"balancer: {prometheus: {podLabel: 'pod) or'}}":  "balancer.prometheus.podLabel",
		"server: {certificate: {caLifetime: 1h}}":        "server.certificate.caLifetime",
		strings.Repeat("#", 1<<20+1):                     "1 MiB",
	} {
		if _, err := config.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%.60q: got %v, want %s in it", text, err, key)
		}
	}
}

func TestAFileAsPeopleSaveItKeepsTheOtherDefaults(t *testing.T) {
	const clean = "---\nbalancer:\n  settle: 5s\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		clean, clean + "---\n", "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), utf16, `{"balancer": {"settle": "5s"}}`,
		clean + "  enabled: yes\n  maxOverloadPercent:\nrules:\n", "balancer: {<<: {settle: 1s, enabled: true}, settle: 5s}",
	} {
		got, err := config.Parse([]byte(text))
		if err != nil || got.Balancer.Settle.Value() != 5*time.Second || got.Balancer.MaxOverloadPercent != 20 {
			t.Errorf("%q: got %+v, %v", text, got.Balancer, err)
		}
	}
}

func TestTheManualShowsTheDefaults(t *testing.T) {
	page, err := os.ReadFile("../../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(page), "```yaml\n")
	shown, _, _ := strings.Cut(rest, "```")
	got, err := config.Parse([]byte(shown))
	if diff := cmp.Diff(config.Default(), got, cmpopts.EquateEmpty()); err != nil || diff != "" || !strings.Contains(shown, "leafLifetime") {
		t.Errorf("%v %s", err, diff)
	}
}

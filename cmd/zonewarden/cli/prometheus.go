package cli

import (
	"cmp"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/zonewarden/zonewarden/cluster/prometheus"
	"github.com/zonewarden/zonewarden/internal/duration"
)

// PrometheusFlags say how a command reaches Prometheus.
type PrometheusFlags struct {
	URL               string
	tokenFile, caFile string
	timeout           time.Duration
}

// Register adds the flags to a command.
func (f *PrometheusFlags) Register(command *cobra.Command, usage string) {
	flags := command.Flags()
	flags.StringVar(&f.URL, "prometheus", "", usage)
	flags.StringVar(&f.tokenFile, "prometheus-token-file", "", "file that holds a bearer token for Prometheus")
	flags.StringVar(&f.caFile, "prometheus-ca-file", "", "file that holds the CA of Prometheus's certificate")
	flags.DurationVar(&f.timeout, "prometheus-timeout", time.Minute, "how long to wait for each answer of Prometheus")
}

// Client lays the flags over the configuration, which names the labels. It returns nil without
// --prometheus, as the configuration's address is one inside the cluster.
func (f *PrometheusFlags) Client(config prometheus.Config) (*prometheus.Client, error) {
	switch {
	case f.URL == "" && f.tokenFile+f.caFile != "":
		return nil, errors.New("a token or a CA for Prometheus needs --prometheus")
	case f.URL == "":
		return nil, nil
	case f.timeout < time.Millisecond:
		return nil, errors.New("--prometheus-timeout must be at least 1ms")
	}
	config.URL, config.Timeout = f.URL, duration.Text(f.timeout.String())
	config.BearerTokenFile, config.CAFile = cmp.Or(f.tokenFile, config.BearerTokenFile), cmp.Or(f.caFile, config.CAFile)
	// The rest of the configuration has passed already.
	if len(config.Validate(nil)) > 0 {
		return nil, errors.New("--prometheus must start with http:// or https:// and name a host")
	}
	return prometheus.NewClient(config)
}

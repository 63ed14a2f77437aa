package report

import (
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"

	"github.com/zonewarden/zonewarden/cluster/snapshot"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/cli"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/findings"
	"github.com/zonewarden/zonewarden/internal/terminal"
)

// maxPrice is far above any cloud's, and keeps every product finite.
const maxPrice = 1e6

type options struct {
	sources    cli.SourceFlags
	prometheus cli.PrometheusFlags
	files      []string
	window     string
	price      float64
	top        int
}

// Command returns `zonewarden report`.
func Command() *cobra.Command {
	command := &cobra.Command{
		Use:   "report",
		Short: "Show what crosses zones, what that costs, and what fails with a zone",
		Long: `Show each service's cross-zone traffic, what the balance label would save, and what fails with a zone.
It only reads, and needs nothing installed in the cluster. With --prometheus it adds GiB and money.`,
		Example: `  zonewarden report
  zonewarden report --prometheus http://localhost:9090
  zonewarden report --prometheus http://localhost:9090 --window 7d -o html > report.html
  kubectl get nodes,svc,pods,dr -A -o yaml | zonewarden report -f -`,
		Args: cobra.NoArgs,
	}
	var o options
	o.sources.Register(command, "lay the files over the cluster's state", "cover only this namespace's services")
	o.prometheus.Register(command, "URL of the Prometheus that scrapes Istio's proxies")
	flags := command.Flags()
	flags.StringArrayVarP(&o.files, "filename", "f", nil, "file or folder to read, or - for stdin; may be repeated")
	flags.StringVar(&o.window, "window", "24h", "how far back to measure, such as 1h or 7d")
	flags.Float64Var(&o.price, "price-per-gib", 0.02, "price of a GiB that crosses zones, both directions together")
	flags.IntVar(&o.top, "top", 10, "services to show in the text, or 0 for all")
	flags.BoolP("all-namespaces", "A", false, "cover every namespace, which is the default")
	format := cli.ChoiceFlag(command, "output", "o", "output format", "text", "json", "html")
	command.RunE = func(*cobra.Command, []string) error {
		report, err := o.run(command)
		if err != nil {
			return err
		}
		out := command.OutOrStdout()
		switch format.Value {
		case "json":
			err = terminal.WriteJSON(out, report)
		case "html":
			_, err = io.WriteString(out, report.HTML(time.Now()))
		default:
			_, err = io.WriteString(out, report.Text(terminal.PaletteFor(out), o.top))
		}
		return err
	}
	return command
}

func (o *options) validate() (time.Duration, error) {
	window, err := model.ParseDuration(o.window)
	switch {
	case err != nil || time.Duration(window) < time.Second:
		return 0, fmt.Errorf("--window %q is not a time of 1s or more, such as 30m, 24h or 7d", o.window)
	case o.price <= 0 || o.price > maxPrice || math.IsNaN(o.price):
		return 0, fmt.Errorf("--price-per-gib must be above 0 and at most %.0f", maxPrice)
	case o.top < 0:
		return 0, errors.New("--top must be 0 or more")
	default:
		return time.Duration(window), nil
	}
}

func (o *options) run(command *cobra.Command) (*Report, error) {
	window, err := o.validate()
	if err != nil {
		return nil, err
	}
	sources, configuration, err := o.sources.Resolve(command, o.files)
	if err != nil {
		return nil, err
	}
	client, err := o.prometheus.Client(configuration.Balancer.Prometheus)
	if err != nil {
		return nil, err
	}
	ctx, remarks := command.Context(), command.ErrOrStderr()
	var taken *snapshot.Snapshot
	during(remarks, "Reading nodes, pods, services and rules", func() {
		taken, err = snapshot.Take(ctx, configuration.NewView(), sources, configuration.Istio.Namespace)
	})
	if err != nil {
		return nil, err
	}
	if len(taken.Problems) > 0 {
		findings.WriteErrors(remarks, taken.Problems)
		return nil, fmt.Errorf("cannot report with %s in the input", terminal.Count(len(taken.Problems), "error"))
	}
	input := Input{View: taken.View, Config: &configuration, PricePerGiB: o.price, Namespace: o.sources.Namespace()}
	if client != nil {
		during(remarks, "Asking Prometheus for "+o.window+" of traffic", func() {
			input.Measurement, err = Measure(ctx, client, taken.View, window)
		})
		if err != nil {
			const otherwise = "without --prometheus, the report has all but bytes and money"
			return nil, fmt.Errorf("cannot take the cost from Prometheus: %w\n%s", err, otherwise)
		}
	}
	var report *Report
	during(remarks, "Planning each service", func() { report = Build(ctx, input) })
	report.Notes = append(report.Notes, taken.Notes...)
	for _, gap := range taken.Gaps {
		report.Notes = append(report.Notes, taken.Forbidden(gap)+", so the report may be incomplete.")
	}
	return report, nil
}

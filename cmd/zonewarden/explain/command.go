package explain

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/demand"
	"github.com/zonewarden/zonewarden/cluster/live"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/cli"
	"github.com/zonewarden/zonewarden/internal/terminal"
)

// Command returns `zonewarden explain`.
func Command() *cobra.Command {
	command := &cobra.Command{
		Use:   "explain HOST",
		Short: "Show where each zone's traffic to a service goes, and why",
		Long: `Show which rule and setting win for a host, where each zone's traffic goes, and each pod's load.
It reads the cluster, or with -f only files. HOST is a name such as reviews, reviews.shop:8080 or
api.example.com.`,
		Example: `  zonewarden explain reviews -n shop
  zonewarden explain reviews.shop --from-namespace web --from-labels app=frontend
  zonewarden explain reviews --fail eu-west-1a --balanced
  zonewarden explain reviews --prometheus http://localhost:9090
  zonewarden explain reviews --cluster -f new-rule.yaml`,
		Args: cobra.ExactArgs(1),
	}
	var sourcing cli.SourceFlags
	sourcing.Register(command, "lay the files over the cluster's state",
		"namespace of a short HOST, and of objects that name none")
	var prometheus cli.PrometheusFlags
	prometheus.Register(command, "URL of a Prometheus to take the demand from, as the balancer does")
	var question Question
	flags := command.Flags()
	files := flags.StringArrayP("filename", "f", nil, "file or folder to read, or - for stdin; may be repeated")
	flags.StringVar(&question.Caller.Namespace, "from-namespace", "", "the caller's namespace, if not that of -n")
	flags.StringToStringVar(&question.Caller.Labels, "from-labels", nil, "the caller's labels, as in app=web,tier=front")
	flags.StringVar(&question.Scope.Subset, "subset", "", "subset that the traffic is routed to")
	flags.Uint32Var(&question.Scope.Port, "port", 0, "the service's port")
	flags.StringSliceVar(&question.Fail, "fail", nil, "take away the pods of a zone or region; may be repeated")
	flags.BoolVar(&question.Balanced, "balanced", false, "show what the balancer would do")
	format := cli.ChoiceFlag(command, "output", "o", "output format", "text", "json")
	command.RunE = func(_ *cobra.Command, args []string) error {
		sources, configuration, err := sourcing.Resolve(command, *files)
		if err != nil {
			return err
		}
		client, err := prometheus.Client(configuration.Balancer.Prometheus)
		if err != nil {
			return err
		}
		if client != nil {
			question.Rates = func(view *cluster.View, host string) (demand.ByLocality, error) {
				live.AskPrometheus(command.Context(), view, client)
				rates, err := demand.Measure(command.Context(), client, view, []string{host})
				return rates[host], err
			}
		}
		question.Host = args[0]
		answer, err := Run(command.Context(), sources, &configuration, question, command.ErrOrStderr())
		if err != nil {
			return err
		}
		out := command.OutOrStdout()
		if format.Value == "json" {
			return terminal.WriteJSON(out, answer)
		}
		_, err = io.WriteString(out, answer.Text(terminal.PaletteFor(out)))
		return err
	}
	return command
}

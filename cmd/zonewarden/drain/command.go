// Package drain moves every balanced service off a zone, and back.
package drain

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/zonewarden/zonewarden/cmd/zonewarden/cli"
)

// options are the command's own flags.
type options struct {
	dryRun, undo bool
	top          uint
	timeout      time.Duration
	prometheus   cli.PrometheusFlags
}

// Command returns `zonewarden drain`.
func Command() *cobra.Command {
	command := &cobra.Command{
		Use:   "drain [ZONE]",
		Short: "Move every balanced service's traffic off a zone",
		Long: `Move every balanced service's traffic off a zone. It first shows what cannot move and the load
that the rest will carry, asks no question, and ends once the weights are written. It evicts no pod.
A drain lasts until --undo. With no ZONE, it lists the drains.

ZONE is a zone's name, region/zone, or region/* for a whole region.`,
		Example: `  zonewarden drain eu-west-1a --dry-run
  zonewarden drain eu-west-1a
  zonewarden drain
  zonewarden drain eu-west-1a --undo`,
		Args: cobra.MaximumNArgs(1),
	}
	var sourcing cli.SourceFlags
	sourcing.RegisterCluster(command)
	var o options
	flags := command.Flags()
	flags.BoolVar(&o.dryRun, "dry-run", false, "show what would happen, and change nothing")
	flags.BoolVar(&o.undo, "undo", false, "end the drain of ZONE, or with no ZONE every drain")
	flags.UintVar(&o.top, "top", 20, "rows to show in each table, or 0 for all")
	flags.DurationVar(&o.timeout, "timeout", time.Minute, "how long to wait for the weights")
	o.prometheus.Register(command, "URL of Prometheus, to predict the load from measured demand")

	command.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 && o.dryRun && !o.undo {
			return errors.New("name the zone to drain")
		}
		sources, configuration, err := sourcing.Resolve(command, nil)
		if err != nil {
			return err
		}
		d, err := newDrainer(sources.Cluster, &configuration, o, command.OutOrStdout())
		switch {
		case err != nil:
			return err
		case o.undo:
			return d.undo(command.Context(), args...)
		case len(args) == 0:
			return d.list(command.Context())
		default:
			return d.drain(command.Context(), args[0])
		}
	}
	return command
}

package plan

import (
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/zonewarden/zonewarden/cmd/zonewarden/cli"
)

// Command returns `zonewarden plan`.
func Command() *cobra.Command {
	var file string
	var format *cli.Choice
	command := &cobra.Command{
		Use:   "plan -f FILE",
		Short: "Show the weights that the balancer would write for a described service",
		Long: `Show the weights that the balancer would write for a described service, beside what
even spread, Istio's failover and Envoy's zone-aware routing would give. It needs no cluster.

FILE holds one or more YAML or JSON documents like this one:

  maxOverloadPercent: 20     # optional
  maxRatePerEndpoint: 100    # optional; demand is then in the same unit
  localities:
    eu/a: {endpoints: 1, demand: 300}
    eu/b: {endpoints: 4, demand: 100}
    eu/c: {endpoints: 4, demand: 50, drain: true}`,
		Example: `  zonewarden plan -f service.yaml
  zonewarden plan -f - -o json < services.jsonl`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			// Parsing YAML makes much garbage and keeps little.
			debug.SetGCPercent(400)
			if file == "-" {
				return Run(command.InOrStdin(), command.OutOrStdout(), format.Value)
			}
			in, err := os.Open(file)
			if err != nil {
				return err
			}
			defer in.Close()
			return Run(in, command.OutOrStdout(), format.Value)
		},
	}
	command.Flags().StringVarP(&file, "filename", "f", "", "file that describes the services, or - for standard input")
	format = cli.ChoiceFlag(command, "output", "o", "output format", Formats...)
	cobra.CheckErr(command.MarkFlagRequired("filename"))
	return command
}

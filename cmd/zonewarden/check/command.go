package check

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/zonewarden/zonewarden/cmd/zonewarden/cli"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/findings"
	"github.com/zonewarden/zonewarden/internal/terminal"
	"github.com/zonewarden/zonewarden/policies"
)

// Command returns `zonewarden check`.
func Command() *cobra.Command {
	command := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Apply the webhook's checks to a repository, or to a cluster",
		Long: `Apply the webhook's checks to the DestinationRules, workloads and Flagger Canaries in files, in
folders, or on standard input for -. Helm charts and kustomizations are rendered first, offline.
Nodes, Services and the like among the files are used as state.

--cluster adds the live state. With no PATH, it checks what the cluster holds.

The status is 0 with no denial, 1 with one, and 2 for bad usage or input that cannot be read.`,
		Example: `  zonewarden check .
  zonewarden check -n shop --values chart/prod.yaml --exclude testdata .
  zonewarden check --cluster --fail-on warn -o sarif deploy/
  zonewarden check --cluster`,
	}
	var flags cli.SourceFlags
	flags.Register(command, "read the cluster's state too; with no PATH, check its objects",
		"namespace of objects that name none; with no PATH, the one to check")
	all := command.Flags().BoolP("all-namespaces", "A", false, "with no PATH, check every namespace or fail")
	values := command.Flags().StringArray("values", nil,
		"values `file` for the chart whose folder holds it, or else for all; may be repeated")
	exclude := command.Flags().StringArray("exclude", nil,
		"name or `pattern` of files and folders to leave out; may be repeated")
	format := cli.ChoiceFlag(command, "output", "o", "output format", findings.Formats...)
	failOn := cli.ChoiceFlag(command, "fail-on", "", "mildest severity that gives status 1",
		string(policies.Deny), string(policies.Warn))
	command.RunE = func(_ *cobra.Command, paths []string) (err error) {
		if len(paths) == 0 && !flags.Cluster {
			return errors.New("name files or folders to check, - for standard input, or --cluster")
		}
		var request Request
		request.Sources, request.Config, err = flags.Resolve(command, paths)
		if err != nil {
			return err
		}
		request.Values, request.Exclude = *values, *exclude
		if *all {
			request.Scope = AllNamespaces
		} else if flags.Namespace() != "" {
			request.Scope = OneNamespace
		}
		outcome, err := Run(command.Context(), request)
		if err != nil {
			return err
		}
		err = outcome.Write(command.OutOrStdout(), command.ErrOrStderr(), format.Value, cli.Version())
		if err != nil {
			return err
		}
		return checkStatus(outcome, policies.Severity(failOn.Value))
	}
	return command
}

func checkStatus(outcome *findings.Report, failOn policies.Severity) error {
	switch {
	case len(outcome.Errors) > 0:
		return errors.New("the check is incomplete: " + terminal.Count(len(outcome.Errors), "error") + " in the input")
	case outcome.Count(policies.Deny)+outcome.Count(failOn) > 0:
		return cli.ErrFindings
	default:
		return nil
	}
}

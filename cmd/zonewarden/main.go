// Command zonewarden makes Istio's locality load balancing safe and worth having.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/zonewarden/zonewarden/cmd/zonewarden/check"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/cli"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/drain"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/explain"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/generate"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/plan"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/release"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/report"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/rules"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/serve"
	"github.com/zonewarden/zonewarden/internal/startup"
	"github.com/zonewarden/zonewarden/internal/terminal"
)

func main() {
	os.Exit(run())
}

func run() int {
	switch err := rootCommand().Execute(); {
	case err == nil:
		return 0
	case errors.Is(err, cli.ErrFindings):
		return 1
	default:
		for line := range strings.SplitSeq(strings.TrimSpace(err.Error()), "\n") {
			if line = strings.TrimSpace(line); line != "" {
				fmt.Fprintln(os.Stderr, "zonewarden:", terminal.Escape(line))
			}
		}
		return 2
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "zonewarden",
		Short:         "Guard and balance Istio's locality load balancing",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl zonewarden"}
	}
	root.AddCommand(
		graceful(serve.Command()),
		graceful(release.Command()),
		report.Command(),
		check.Command(),
		explain.Command(),
		generate.Command(),
		drain.Command(),
		plan.Command(),
		rules.Command(),
		versionCommand(),
	)
	return root
}

// graceful turns the first signal into the end of a command's context. A second one, or any
// signal to a command that only reads, ends the program at once.
func graceful(command *cobra.Command) *cobra.Command {
	work := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		startup.RestoreGC()
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop)
		command.SetContext(ctx)
		return work(command, args)
	}
	return command
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(command.OutOrStdout(), "zonewarden", cli.Version())
			return err
		},
	}
}

package rules

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/zonewarden/zonewarden/cmd/zonewarden/cli"
	"github.com/zonewarden/zonewarden/internal/terminal"
	"github.com/zonewarden/zonewarden/policies"
)

// Command returns `zonewarden rules`.
func Command() *cobra.Command {
	command := &cobra.Command{
		Use:       "rules [ID]",
		Short:     "List the rules, or show one with a failing and a fixed example",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: policies.IDs(),
	}
	format := cli.ChoiceFlag(command, "output", "o", "output format", "text", "json")
	command.RunE = func(_ *cobra.Command, ids []string) error {
		entries, err := Entries(command.Context(), ids...)
		if err != nil {
			return err
		}
		out := command.OutOrStdout()
		switch palette := terminal.PaletteFor(out); {
		case format.Value == "json":
			err = terminal.WriteJSON(out, entries)
		case len(ids) > 0:
			_, err = io.WriteString(out, entries[0].Text(palette))
		default:
			_, err = io.WriteString(out, List(entries, palette))
		}
		return err
	}
	return command
}

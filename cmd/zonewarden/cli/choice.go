package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// Choice is a flag that takes one of a few words. The first is its default.
type Choice struct {
	Value   string
	allowed []string
}

// ChoiceFlag adds a Choice to a command, with shell completion.
func ChoiceFlag(command *cobra.Command, name, shorthand, usage string, allowed ...string) *Choice {
	c := &Choice{allowed[0], allowed}
	command.Flags().VarP(c, name, shorthand, usage)
	complete := cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(command.RegisterFlagCompletionFunc(name, complete))
	return c
}

// These methods make it a pflag.Value.

func (c *Choice) String() string { return c.Value }
func (c *Choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *Choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("must be one of %s", strings.Join(c.allowed, ", "))
	}
	c.Value = value
	return nil
}

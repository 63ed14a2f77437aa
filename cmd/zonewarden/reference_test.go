package main

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

//go:generate go test -tags norender -run TestTheReferenceIsCurrent . -update

var update = flag.Bool("update", false, "rewrite docs/cli.md")

func TestTheReferenceIsCurrent(t *testing.T) {
	const file = "../../docs/cli.md"
	want := reference(rootCommand())
	if *update {
		if err := os.WriteFile(file, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(file)
	if diff := cmp.Diff(want, string(got)); err != nil || diff != "" {
		t.Errorf("docs/cli.md is stale; run make generate (%v):\n%s", err, diff)
	}
}

const referenceHead = `<!-- make generate writes this page from the commands' own help. -->

# Command line

Every command and flag. [Checking](check.md), [explaining](explain.md) and [the report](report.md) have pages with examples.

| Command | Does |
|---|---|
`

const referenceTail = "\n## As a kubectl plugin\n\n```sh\n" +
	`ln -s "$(command -v zonewarden)" ~/.local/bin/kubectl-zonewarden    # any folder on the PATH
kubectl zonewarden explain reviews -n shop
` + "```\n\n`zonewarden completion SHELL` prints the completion script for bash, zsh, fish or PowerShell.\n"

func reference(root *cobra.Command) string {
	var index, sections strings.Builder
	for _, command := range root.Commands() {
		if !command.IsAvailableCommand() {
			continue
		}
		fmt.Fprintf(&index, "| [`%s`](#%[1]s) | %s |\n", command.Name(), command.Short)
		fmt.Fprintf(&sections, "\n## %s\n\n```text\n%s\n", command.Name(), command.UseLine())
		for _, part := range []string{command.Long, command.Example} {
			if part != "" {
				fmt.Fprintf(&sections, "\n%s\n", part)
			}
		}
		sections.WriteString("```\n")
		if command.HasAvailableLocalFlags() {
			sections.WriteString("\n| Flag | Default | Meaning |\n|---|---|---|\n")
			command.LocalFlags().VisitAll(func(f *pflag.Flag) { sections.WriteString(flagRow(f)) })
		}
	}
	return referenceHead + index.String() + sections.String() + referenceTail
}

func flagRow(f *pflag.Flag) string {
	if f.Hidden {
		return ""
	}
	value, usage := pflag.UnquoteUsage(f)
	name := strings.TrimSpace("--" + f.Name + " " + strings.TrimSuffix(value, "Array"))
	if f.Shorthand != "" {
		name = "-" + f.Shorthand + ", " + name
	}
	fallback := "`" + f.DefValue + "`"
	switch f.DefValue {
	case "", "[]", "false", "0":
		fallback = ""
	}
	cell := strings.NewReplacer("|", `\|`, "\n", " ").Replace
	return fmt.Sprintf("| `%s` | %s | %s |\n", cell(name), fallback, cell(usage))
}

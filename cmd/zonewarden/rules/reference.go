// Package rules describes the rules, for the terminal and for the manual.
package rules

//go:generate go run ./generate ../../../docs/rules.md

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/cluster/snapshot"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/check"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/findings"
	"github.com/zonewarden/zonewarden/internal/spelling"
	"github.com/zonewarden/zonewarden/policies"
	"github.com/zonewarden/zonewarden/policies/examples"
)

// Entry describes one rule.
type Entry struct {
	ID           string            `json:"id"`
	Default      policies.Severity `json:"default"`
	Summary      string            `json:"summary"`
	NeedsCluster bool              `json:"needsCluster"`
	OnlyIn       string            `json:"onlyIn,omitempty"`
	Failing      string            `json:"failing"`
	// Message is what the rule says of the failing example.
	Message string `json:"message"`
	Fixed   string `json:"fixed"`
}

// Entries describes the rules of the given ids, or all.
func Entries(ctx context.Context, ids ...string) ([]Entry, error) {
	checks, known := policies.Checks(), policies.IDs()
	if len(ids) == 0 {
		ids = known
	}
	entries := make([]Entry, len(ids))
	for i, id := range ids {
		at := slices.Index(known, id)
		if at < 0 {
			return nil, unknownID(id, known)
		}
		entry, err := describe(ctx, checks[at])
		if err != nil {
			return nil, err
		}
		entries[i] = entry
	}
	return entries, nil
}

func unknownID(id string, known []string) error {
	if near := spelling.Nearest(id, known); near != "" {
		return fmt.Errorf("there is no rule %q; did you mean %s?", id, near)
	}
	return fmt.Errorf("there is no rule %q; `zonewarden rules` lists them", id)
}

func describe(ctx context.Context, check *policies.Check) (entry Entry, err error) {
	entry = Entry{
		ID: check.ID, Default: check.Default, Summary: check.Summary, NeedsCluster: check.NeedsCluster, OnlyIn: check.OnlyIn,
	}
	entry.Failing, entry.Fixed, err = examples.For(check.ID)
	if err != nil {
		return entry, err
	}
	outcome, err := entry.run(ctx, entry.Failing)
	if err != nil {
		return entry, err
	}
	if at := slices.IndexFunc(outcome.Findings, func(f findings.Finding) bool { return f.Rule == check.ID }); at >= 0 {
		entry.Message = outcome.Findings[at].Path + ": " + outcome.Findings[at].Message
	}
	return entry, nil
}

// run checks one of the entry's examples.
func (e *Entry) run(ctx context.Context, example string) (*findings.Report, error) {
	// An example that is about nodes brings its own.
	if e.NeedsCluster && !strings.Contains(example, "\nkind: Node\n") {
		example += "---\n" + examples.Cluster
	}
	sources := snapshot.Sources{Paths: []string{"-"}, Stdin: strings.NewReader(example), Namespace: "shop"}
	return check.Run(ctx, check.Request{Sources: sources, Config: config.Default(), AsStored: true})
}

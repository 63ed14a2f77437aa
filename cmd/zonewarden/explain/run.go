package explain

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/zonewarden/zonewarden/cluster/snapshot"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/findings"
	"github.com/zonewarden/zonewarden/internal/terminal"
)

// Run reads the sources and answers. It refuses to if a file is broken, since the rule that
// wins might be in it. What could not be read goes to remarks.
func Run(
	ctx context.Context, sources snapshot.Sources, configuration *config.Config, question Question, remarks io.Writer,
) (*Answer, error) {
	question.Namespace, question.Config = sources.Namespace, configuration
	question.Caller.Namespace = cmp.Or(question.Caller.Namespace, sources.Namespace)
	taken, err := snapshot.Take(ctx, configuration.NewView(), sources, question.namespaces()...)
	if err != nil {
		return nil, err
	}
	if len(taken.Problems) > 0 {
		findings.WriteErrors(remarks, taken.Problems)
		return nil, fmt.Errorf("cannot explain with %s in the input", terminal.Count(len(taken.Problems), "error"))
	}
	notes := taken.Notes
	for _, gap := range taken.Gaps {
		notes = append(notes, taken.Forbidden(gap)+", so the answer may be incomplete.")
	}
	answer, err := Ask(taken.View, question)
	if err != nil {
		findings.WriteNotes(remarks, notes)
		return nil, err
	}
	answer.Notes = slices.Concat(answer.Notes, notes, droppedFields(taken, answer))
	return answer, nil
}

// droppedFields names the commonest reason why a rule does not do what its file seems to say.
func droppedFields(taken *snapshot.Snapshot, answer *Answer) (notes []string) {
	for _, rule := range taken.Rules {
		if len(rule.Unknown) > 0 && slices.Contains(answer.Rules, nameOf(rule.Rule)) {
			field := rule.Unknown[0]
			notes = append(notes, field.Path+" in "+nameOf(rule.Rule)+" is not a field, and has no effect. "+field.Fix)
		}
	}
	return notes
}

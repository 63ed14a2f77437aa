// Package findings prints the outcome of a check as text, JSON or SARIF.
package findings

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/zonewarden/zonewarden/cluster/manifest"
	"github.com/zonewarden/zonewarden/internal/terminal"
	"github.com/zonewarden/zonewarden/policies"
)

// Finding is one fault of one object. Its JSON is a contract with users' scripts.
type Finding struct {
	Rule      string            `json:"rule"`
	Severity  policies.Severity `json:"severity"`
	Message   string            `json:"message"`
	Path      string            `json:"path"`
	Kind      string            `json:"kind"`
	Namespace string            `json:"namespace"`
	Name      string            `json:"name"`
	// File and Line are empty for an object read from the cluster.
	File string `json:"file"`
	Line int    `json:"line"`
}

func (f *Finding) object() string {
	if f.Kind == "Namespace" {
		return f.Kind + " " + f.Name
	}
	return f.Kind + " " + f.Namespace + "/" + f.Name
}

// Report is the outcome of a check.
type Report struct {
	Findings []Finding `json:"findings"`
	// Errors are the pieces of input that could not be read.
	Errors []manifest.Problem `json:"errors,omitempty"`
	// Notes say what was skipped.
	Notes []string `json:"notes,omitempty"`

	// Rules and Deployments count the objects checked, and Others those of other kinds.
	Rules       int            `json:"-"`
	Deployments int            `json:"-"`
	Others      map[string]int `json:"-"`
}

// AddChecked counts an object of a kind.
func (r *Report) AddChecked(kind string) {
	switch kind {
	case "DestinationRule":
		r.Rules++
	case "Deployment":
		r.Deployments++
	default:
		if r.Others == nil {
			r.Others = map[string]int{}
		}
		r.Others[kind]++
	}
}

// Sort puts denials first, and then goes by place. It keeps one of the findings that are alike, as
// several overlays may bring the same one from their base.
func (r *Report) Sort() {
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), // "deny" sorts before "warn".
			cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Namespace, b.Namespace))
	})
	seen := map[Finding]bool{}
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
		repeated := seen[f]
		seen[f] = true
		return repeated
	})
}

// Count returns the number of findings of a severity.
func (r *Report) Count(severity policies.Severity) int {
	count := 0
	for i := range r.Findings {
		if r.Findings[i].Severity == severity {
			count++
		}
	}
	return count
}

// Formats lists the formats that Write takes.
var Formats = []string{"text", "json", "sarif"}

// Write prints the report to out. Errors and notes go to remarks too, so that a person sees them
// while out is redirected.
func (r *Report) Write(out, remarks io.Writer, format, version string) error {
	WriteNotes(remarks, r.Notes)
	WriteErrors(remarks, r.Errors)
	switch format {
	case "json":
		shown := *r
		shown.Findings = append([]Finding{}, r.Findings...) // Never null.
		return terminal.WriteJSON(out, shown)
	case "sarif":
		return terminal.WriteJSON(out, r.sarif(version))
	default:
		return r.writeText(out)
	}
}

// WriteErrors prints a line for each problem.
func WriteErrors(out io.Writer, problems []manifest.Problem) {
	label := terminal.PaletteFor(out).Paint(terminal.Red, "error:")
	for _, problem := range problems {
		fmt.Fprintln(out, label, terminal.Escape(problem.String()))
	}
}

// WriteNotes prints a line for each note.
func WriteNotes(out io.Writer, notes []string) {
	label := terminal.PaletteFor(out).Paint(terminal.Faint, "note:")
	for _, note := range notes {
		fmt.Fprintln(out, label, terminal.Escape(note))
	}
}

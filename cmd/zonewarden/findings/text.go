package findings

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/internal/terminal"
	"github.com/zonewarden/zonewarden/policies"
)

var severityStyles = map[policies.Severity]terminal.Style{policies.Deny: terminal.Red, policies.Warn: terminal.Yellow}

// maxListed bounds the objects that are named for one warning. Every denial is named.
const maxListed = 5

// writeText prints a message once, below all the objects that have it.
func (r *Report) writeText(to io.Writer) error {
	palette, out := terminal.PaletteFor(to), bufio.NewWriter(to)
	for _, group := range groupRepeats(r.Findings) {
		first, listed := group[0], len(group)
		if first.Severity != policies.Deny && listed > maxListed+1 {
			listed = maxListed
		}
		severity := palette.Paint(severityStyles[first.Severity], string(first.Severity))
		for _, f := range group[:listed] {
			if f.File != "" {
				fmt.Fprintf(out, "%s:%d: ", terminal.Escape(f.File), f.Line)
			}
			fmt.Fprintf(out, "%s [%s] %s\n", severity, f.Rule, palette.Paint(terminal.Bold, terminal.Escape(f.object())))
		}
		if rest := len(group) - listed; rest > 0 {
			fmt.Fprintf(out, "... and %d more, which -o json lists\n", rest)
		}
		path := palette.Paint(terminal.Faint, terminal.Escape(first.Path))
		fmt.Fprintf(out, "    %s: %s\n", path, terminal.Escape(first.Message))
	}
	if len(r.Findings) > 0 {
		fmt.Fprintln(out)
	}
	fmt.Fprintf(out, "Checked %s: %s, %s.\n", r.describeChecked(),
		terminal.Count(r.Count(policies.Deny), "denial"), terminal.Count(r.Count(policies.Warn), "warning"))
	return out.Flush()
}

// groupRepeats keeps the order of each group's first finding.
func groupRepeats(findings []Finding) (groups [][]*Finding) {
	indexes := map[Finding]int{}
	for i := range findings {
		f := &findings[i]
		key := Finding{Rule: f.Rule, Severity: f.Severity, Path: f.Path, Message: f.Message}
		if _, seen := indexes[key]; !seen {
			indexes[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[indexes[key]] = append(groups[indexes[key]], f)
	}
	return groups
}

func (r *Report) describeChecked() string {
	counts := []string{terminal.Count(r.Rules, "DestinationRule"), terminal.Count(r.Deployments, "Deployment")}
	for _, kind := range slices.Sorted(maps.Keys(r.Others)) {
		counts = append(counts, strings.Replace(terminal.Count(r.Others[kind], kind), "Canarys", "Canaries", 1))
	}
	last := len(counts) - 1
	return strings.Join(counts[:last], ", ") + " and " + counts[last]
}

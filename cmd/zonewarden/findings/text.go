package findings

import (
	"bufio"
	"fmt"
	"io"

	"github.com/zonewarden/zonewarden/internal/terminal"
	"github.com/zonewarden/zonewarden/policies"
)

var severityStyles = map[policies.Severity]terminal.Style{policies.Deny: terminal.Red, policies.Warn: terminal.Yellow}

func (r *Report) writeText(to io.Writer) error {
	palette, out := terminal.PaletteFor(to), bufio.NewWriter(to)
	for i := range r.Findings {
		f := &r.Findings[i]
		if f.File != "" {
			fmt.Fprintf(out, "%s:%d: ", terminal.Escape(f.File), f.Line)
		}
		severity := palette.Paint(severityStyles[f.Severity], string(f.Severity))
		fmt.Fprintf(out, "%s [%s] %s\n", severity, f.Rule, palette.Paint(terminal.Bold, terminal.Escape(f.object())))
		fmt.Fprintf(out, "    %s: %s\n", palette.Paint(terminal.Faint, terminal.Escape(f.Path)), terminal.Escape(f.Message))
	}
	if len(r.Findings) > 0 {
		fmt.Fprintln(out)
	}
	fmt.Fprintf(out, "Checked %s and %s: %s, %s.\n",
		terminal.Count(r.Rules, "DestinationRule"), terminal.Count(r.Deployments, "Deployment"),
		terminal.Count(r.Count(policies.Deny), "denial"), terminal.Count(r.Count(policies.Warn), "warning"))
	return out.Flush()
}

package rules

import (
	"fmt"
	"strings"

	"github.com/zonewarden/zonewarden/internal/terminal"
)

// List has a row for each entry.
func List(entries []Entry, palette terminal.Palette) string {
	const summaryWidth = 64
	row := func(style terminal.Style, texts ...string) (cells []terminal.Cell) {
		for _, text := range texts {
			cells = append(cells, terminal.Cell{Text: text, Style: style, Left: true})
		}
		return cells
	}
	rows := [][]terminal.Cell{row(terminal.Bold, "RULE", "DEFAULT", "FIRES WHEN")}
	for i := range entries {
		id, severity := entries[i].ID, string(entries[i].Default)
		if entries[i].NeedsCluster {
			severity += "*"
		}
		for line := range strings.SplitSeq(terminal.Wrap(entries[i].Summary, summaryWidth, ""), "\n") {
			rows, id, severity = append(rows, row("", id, severity, line)), "", ""
		}
	}
	return palette.Table(rows) +
		"\n* Needs other objects, and says less without them. `zonewarden rules ID` shows an example.\n"
}

// Text shows the entry with its examples.
func (e *Entry) Text(palette terminal.Palette) string {
	const width = 96
	indented := func(text string) string {
		return "    " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    ")
	}
	return fmt.Sprintf("%s\n\n%s\n\n%s\n\n%s\n\n%s\n\n%s\n\n%s\n\n%s\n",
		palette.Paint(terminal.Bold, e.ID), terminal.Wrap(e.Summary+" "+e.Conditions(), width, ""),
		palette.Paint(terminal.Bold, "Failing:"), indented(e.Failing),
		palette.Paint(terminal.Bold, "Message:"), indented(terminal.Wrap(e.Message, width, "")),
		palette.Paint(terminal.Bold, "Fixed:"), indented(e.Fixed))
}

// Conditions says how hard the rule hits, and where it applies.
func (e *Entry) Conditions() string {
	conditions := "Default: " + string(e.Default) + "."
	if e.NeedsCluster {
		conditions += " Needs other objects."
	}
	if e.OnlyIn != "" {
		conditions += " Only in " + e.OnlyIn + "."
	}
	return conditions
}

package drain

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/zonewarden/zonewarden/internal/terminal"
)

// write shows the top rows of each table, or all for 0.
func (f *forecast) write(out io.Writer, top uint) {
	table := func(title string, rows [][]terminal.Cell) {
		shown := len(rows)
		if top > 0 {
			shown = min(shown, 1+int(top))
		}
		fmt.Fprintf(out, "%s %s:\n\n%s", title, terminal.Escape(string(f.zone)), terminal.PaletteFor(out).Table(rows[:shown]))
		if rest := len(rows) - shown; rest > 0 {
			fmt.Fprintf(out, "and %d more, which --top 0 shows\n", rest)
		}
		fmt.Fprintln(out)
	}
	if len(f.stuck) > 0 {
		table("Cannot move off", f.stuckTable())
	}
	if len(f.moving) == 0 {
		fmt.Fprintln(out, "No balanced service has traffic that can move.")
		return
	}
	table("Moves off", f.movingTable())
	fmt.Fprintln(out, "Load is the hottest pod's, over the mean of all the pods.")
	if f.guessed {
		fmt.Fprintln(out, "It rests on a guess at where calls come from; --prometheus measures that.")
	}
}

func (f *forecast) stuckTable() [][]terminal.Cell {
	// What lives only in the zone comes first, as it fails if the zone goes.
	slices.SortStableFunc(f.stuck, func(a, b stuck) int { return cmp.Compare(b.inZone*a.all, a.inZone*b.all) })
	rows := [][]terminal.Cell{append(terminal.Headings("SERVICE", "PODS THERE"), terminal.Headings("WHY")...)}
	for _, each := range f.stuck {
		rows = append(rows, []terminal.Cell{{Text: each.name, Left: true}, each.cell(), {Text: each.reason, Left: true}})
	}
	return rows
}

func (f *forecast) movingTable() [][]terminal.Cell {
	slices.SortStableFunc(f.moving, func(a, b moving) int { return cmp.Compare(b.after, a.after) })
	rows := [][]terminal.Cell{terminal.Headings("SERVICE", "PODS THERE", "LOAD NOW", "LOAD AFTER")}
	for _, each := range f.moving {
		now, after := terminal.LoadCell(each.before), terminal.LoadCell(each.after)
		rows = append(rows, []terminal.Cell{{Text: each.name, Left: true}, each.cell(), now, after})
	}
	return rows
}

func (p pods) cell() terminal.Cell {
	return terminal.Cell{Text: fmt.Sprint(p.inZone, " of ", p.all)}
}

func textRow(style terminal.Style, texts ...string) []terminal.Cell {
	row := make([]terminal.Cell, len(texts))
	for i, text := range texts {
		row[i] = terminal.Cell{Text: text, Style: style, Left: true}
	}
	return row
}

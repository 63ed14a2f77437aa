package drain

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/zonewarden/zonewarden/internal/terminal"
)

// maxMoving is how many of the services that move are shown. Those that cannot are all shown.
const maxMoving = 10

func (f *forecast) write(out io.Writer) {
	palette, name := terminal.PaletteFor(out), terminal.Escape(string(f.zone))
	if len(f.stuck) > 0 {
		fmt.Fprintf(out, "Cannot move off %s:\n\n%s\n", name, palette.Table(f.stuckTable()))
	}
	if len(f.moving) == 0 {
		fmt.Fprintf(out, "No balanced service has traffic that can move off %s.\n", name)
		return
	}
	fmt.Fprintf(out, "Moves off %s:\n\n%s", name, palette.Table(f.movingTable()))
	if rest := len(f.moving) - maxMoving; rest > 0 {
		fmt.Fprintf(out, "and %d more, with less load.\n", rest)
	}
	fmt.Fprintln(out, "\nLoad is the hottest pod's, over the mean of all the pods.")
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
	for _, each := range f.moving[:min(len(f.moving), maxMoving)] {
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

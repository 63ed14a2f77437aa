package terminal

import (
	"strings"
	"unicode/utf8"
)

// Cell is a piece of a table. Its text is escaped when it is printed.
type Cell struct {
	Text  string
	Style Style
	// Left aligns text. Figures go right.
	Left bool
}

// Headings returns a table's first row, for a column of text and then columns of figures.
func Headings(first string, rest ...string) []Cell {
	row := []Cell{{Text: first, Style: Bold, Left: true}}
	for _, text := range rest {
		row = append(row, Cell{Text: text, Style: Bold})
	}
	return row
}

// Table lines up rows of cells. Unlike text/tabwriter, it pads inside a cell's style, so that
// shading fills the cell and takes no width.
func (p Palette) Table(rows [][]Cell) string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(Escape(cell.Text)))
		}
	}
	var table strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			text := Escape(cell.Text)
			if padding := strings.Repeat(" ", widths[i]-utf8.RuneCountInString(text)); cell.Left {
				text += padding
			} else {
				text = padding + text
			}
			if i > 0 {
				text = " " + text
			}
			line.WriteString(p.Paint(cell.Style, text+" "))
		}
		table.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return table.String()
}

// Wrap escapes text, and breaks it between words to fit a width. Later lines begin with indent.
func Wrap(text string, width int, indent string) string {
	var wrapped strings.Builder
	column := 0
	for word := range strings.FieldsSeq(Escape(text)) {
		length := utf8.RuneCountInString(word)
		if column > 0 && column+1+length > width {
			wrapped.WriteString("\n" + indent)
			column = 0
		} else if column > 0 {
			wrapped.WriteByte(' ')
			column++
		}
		wrapped.WriteString(word)
		column += length
	}
	return wrapped.String()
}

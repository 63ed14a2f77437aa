package report

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/zonewarden/zonewarden/internal/terminal"
)

const (
	// width is that of the narrowest usual terminal.
	width = 80
	// nameWidth leaves the table's other columns their room.
	nameWidth = 24
)

// page collects the lines of the text.
type page struct {
	strings.Builder
	palette terminal.Palette
	// top is the number of services to show. whole turns off all shortening.
	top   int
	whole bool
}

func (p *page) heading(text string) {
	p.WriteString("\n" + p.palette.Paint(terminal.Bold, text) + "\n")
}

// item writes a paragraph, whose later lines start under the end of its label.
func (p *page) item(label, text string) {
	label = terminal.Escape(label)
	indent := utf8.RuneCountInString(label)
	p.WriteString(label + terminal.Wrap(text, width-indent, strings.Repeat(" ", indent)) + "\n")
}

// Text lays the report out for a person, with the top rows of each list, or all of them for 0.
func (r *Report) Text(palette terminal.Palette, top int) string {
	p := &page{palette: palette, top: cmp.Or(top, len(r.Services)), whole: top == 0}
	p.WriteString(palette.Paint(terminal.Bold, terminal.Escape("Cross-zone traffic of "+r.subject())) + "\n")
	if r.Totals.CrossZonePercent != nil {
		p.WriteString("\n" + palette.Table(r.totalRows()))
	}
	if len(r.Services) > 0 {
		p.WriteString("\n" + palette.Table(r.serviceRows(p)))
	}
	if more := len(r.Services) - p.top; more > 0 {
		p.item("", fmt.Sprintf("and %d more, which --top 0 shows", more))
	}
	r.writeAdvice(p)
	r.writeLosses(p)
	r.writeExposures(p)
	p.heading("What this rests on")
	p.item("  Measured  ", r.Basis.Measured)
	p.item("  Modelled  ", r.Basis.Modelled)
	p.item("  Not seen  ", r.Basis.Unseen)
	for _, note := range r.Notes {
		p.item("  Note      ", note)
	}
	return p.String()
}

func (r *Report) totalRows() [][]terminal.Cell {
	totals := &r.Totals
	rows := [][]terminal.Cell{terminal.Headings("", "CROSS-ZONE")}
	if totals.Bill != nil {
		rows[0] = terminal.Headings("", "CROSS-ZONE", "GIB A MONTH", "COST A MONTH", "SAVING")
	}
	saved := 0.0
	add := func(name string, share *float64, saving float64) {
		row := []terminal.Cell{{Text: name, Left: true}, {Text: percentOrUnknown(share)}}
		if totals.Bill != nil {
			saved += saving
			cost := rounded(max(0, totals.MonthlyCost-saved))
			row = append(row, terminal.Cell{Text: amount(cost / r.PricePerGiB)}, terminal.Cell{Text: money(cost)})
		}
		if saving != 0 {
			row = append(row, savingCell(saving))
		}
		rows = append(rows, row)
	}
	add("Today", totals.CrossZonePercent, 0)
	add("With the balance label", totals.BalancedCrossZonePercent, totals.saving())
	add("And pods near callers", totals.PlacedCrossZonePercent, totals.placement())
	if len(r.withAction(Fix)) > 0 {
		add("And none blocked", totals.UnblockedCrossZonePercent, totals.blocked())
	}
	return rows
}

func savingCell(saving float64) terminal.Cell {
	if saving > 0 {
		return terminal.Cell{Text: money(saving), Style: terminal.Green}
	}
	return terminal.Cell{Text: money(saving)}
}

func (r *Report) serviceRows(p *page) [][]terminal.Cell {
	heading := terminal.Headings("SERVICE", "PODS", "CROSS", "LABELLED", "HOTTEST")
	if r.Window != "" {
		heading = terminal.Headings("SERVICE", "CROSS", "HOTTEST", "COST", "SAVING")
	}
	rows := [][]terminal.Cell{append(heading, terminal.Headings("NEXT STEP")...)}
	for i := range r.Services[:min(p.top, len(r.Services))] {
		s := &r.Services[i]
		name := terminal.Cell{Text: s.title(), Left: true}
		if !p.whole {
			name.Text = elide(name.Text)
		}
		cross, hottest := terminal.Cell{Text: percentOrUnknown(s.CrossZonePercent)}, terminal.LoadCell(s.HottestLoad)
		hottest.Text = load(s.HottestLoad)
		row := []terminal.Cell{name, cross, hottest, {Text: unknown}, {Text: unknown}}
		if r.Window == "" {
			after := terminal.Cell{Text: percentOrUnknown(s.BalancedCrossZonePercent)}
			row = []terminal.Cell{name, {Text: fmt.Sprint(s.pods())}, cross, after, hottest}
		} else if s.Bill != nil {
			row[3], row[4] = terminal.Cell{Text: money(s.MonthlyCost)}, savingCell(s.MonthlySaving)
		}
		step := terminal.Cell{Text: s.Next.Summary, Left: true}
		if s.Next.Action == None {
			step.Style = terminal.Faint
		}
		rows = append(rows, append(row, step))
	}
	return rows
}

// elide keeps both ends of a long name, as those tell names apart.
func elide(name string) string {
	runes := []rune(name)
	if len(runes) <= nameWidth {
		return name
	}
	const tail = nameWidth / 3
	return string(runes[:nameWidth-tail-1]) + "…" + string(runes[len(runes)-tail:])
}

func (r *Report) writeAdvice(p *page) {
	for i, step := range r.advice() {
		if i == 0 {
			p.heading("Next steps")
		}
		p.item(fmt.Sprintf("  %d. ", i+1), step.text)
		if step.command != "" {
			p.WriteString("     " + terminal.Escape(step.command) + "\n")
		}
	}
}

func (r *Report) writeLosses(p *page) {
	titles := r.titles()
	// Several zones share the room that the table has.
	each := p.top
	if !p.whole {
		each = max(1, p.top/3)
	}
	for i, zone := range r.Zones {
		if i == 0 {
			p.heading("If a zone's pods are lost")
		}
		style := terminal.Red
		if len(zone.Failures) == 0 {
			style = ""
		}
		fmt.Fprintf(p, "  %s: %s\n", terminal.Escape(terminal.ShortZone(zone.Zone)), p.palette.Paint(style, zone.verdict()))
		for _, failure := range zone.Failures[:min(each, len(zone.Failures))] {
			p.item("    ", titles[failure.Host]+": "+failure.Reason)
		}
		if more := len(zone.Failures) - each; more > 0 {
			p.item("    ", fmt.Sprintf("and %d more", more))
		}
		if zone.DrainedServices > 0 {
			p.item("    ", zone.drainNote())
		}
	}
}

func (r *Report) writeExposures(p *page) {
	for i, weak := range r.exposures() {
		if i == 0 {
			p.heading("Weak today")
		}
		names := strings.Join(weak.services, ", ")
		if !p.whole {
			names = listed(weak.services)
		}
		p.item("  "+weak.title+": ", names)
	}
}

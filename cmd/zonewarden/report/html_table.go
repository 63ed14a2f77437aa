package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/zonewarden/zonewarden/internal/terminal"
)

// column is one of the services' table. A cell with a data-value sorts by that, and others by their text.
type column struct {
	title string
	// words marks a column of text, which goes left.
	words bool
	cell  func(*Service) markup
}

func figureCell(className string, value float64, content ...markup) markup {
	return element("td", attributes{"class", className, "data-value", strconv.FormatFloat(value, 'f', -1, 64)}, content...)
}

var unknownCell = leaf("td", "faint", unknown)

func shareCell(share *float64) markup {
	if share == nil {
		return unknownCell
	}
	bar := element("svg", nil, element("rect", attributes{"width", coordinate(*share) + "%", "height", "100%"}))
	return figureCell("share", *share, text(terminal.Percent(*share)), bar)
}

func billColumn(title, className string, format func(float64) string, figure func(*Bill) float64) column {
	return column{title: title, cell: func(s *Service) markup {
		if s.Bill == nil {
			return unknownCell
		}
		value := figure(s.Bill)
		if value <= 0 {
			return figureCell("faint", value, text(format(value)))
		}
		return figureCell(className, value, text(format(value)))
	}}
}

func (r *Report) columns() []column {
	columns := []column{
		{title: "Service", words: true, cell: nameCell},
		{title: "Pods", cell: func(s *Service) markup {
			return figureCell("", float64(s.pods()), text(fmt.Sprint(s.pods())))
		}},
		{title: "Cross-zone", cell: func(s *Service) markup { return shareCell(s.CrossZonePercent) }},
		{title: "Labelled", cell: func(s *Service) markup { return shareCell(s.BalancedCrossZonePercent) }},
		{title: "Hottest pod", cell: func(s *Service) markup {
			tone := map[terminal.Style]string{terminal.Red: "danger", terminal.Yellow: "cross"}
			return figureCell(tone[terminal.LoadCell(s.HottestLoad).Style], s.HottestLoad, text(load(s.HottestLoad)))
		}},
	}
	if r.Window != "" {
		columns = append(columns,
			billColumn("GiB", "", amount, func(b *Bill) float64 { return b.MonthlyCrossZoneGiB }),
			billColumn("Cost", "", money, func(b *Bill) float64 { return b.MonthlyCost }),
			billColumn("Saving", "local", money, (*Bill).saving),
			billColumn("Moving pods", "local", money, (*Bill).placement))
	}
	return append(columns, column{title: "Next step", words: true, cell: stepCell})
}

func nameCell(s *Service) markup {
	content := []markup{text(s.title())}
	for _, zone := range s.FailsWithout {
		content = append(content, leaf("small", "danger", "needs "+terminal.ShortZone(zone)))
	}
	for _, zone := range s.Drained {
		content = append(content, leaf("small", "cross", terminal.ShortZone(zone)+" drained"))
	}
	return element("th", attributes{"scope", "row"}, content...)
}

func stepCell(s *Service) markup {
	detail := append([]string{s.Next.Detail, "Demand: " + s.Demand + " (" + s.DemandBasis + ")."}, s.Notes...)
	return element("td", class("words"), element("details", class(string(s.Next.Action)),
		leaf("summary", "", s.Next.Summary), leaf("p", "", strings.Join(detail, " "))))
}

func (r *Report) serviceSection() markup {
	columns := r.columns()
	var headings, rows []markup
	for _, c := range columns {
		with := attributes{"scope", "col"}
		if c.words {
			with = append(with, class("words")...)
		}
		headings = append(headings, element("th", with, leaf("button", "", c.title)))
	}
	for i := range r.Services {
		cells := make([]markup, len(columns))
		for at, c := range columns {
			cells[at] = c.cell(&r.Services[i])
		}
		rows = append(rows, element("tr", nil, cells...))
	}
	lead := "The largest saving is first. Click a heading to sort."
	if r.Window != "" {
		lead += " GiB and money are those that cross zones in a month."
	}
	const filter = `<input type="search" id="filter" placeholder="Filter" aria-label="Filter the services">`
	table := element("table", nil, element("thead", nil, element("tr", nil, headings...)), element("tbody", nil, rows...))
	return section("services", "Services", lead, filter, element("div", class("scroll"), table))
}

package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/zonewarden/zonewarden/internal/terminal"
)

var (
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// HTML returns one page that needs no other file. Its policy lets it run only its own script, and
// fetch nothing. Without scripts it shows everything, unsorted.
func (r *Report) HTML(now time.Time) string {
	policy := "default-src 'none'; style-src " + digest(pageStyle) + "; script-src " + digest(pageScript)
	head := element("head", nil,
		`<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">`,
		markup(`<meta http-equiv="Content-Security-Policy" content="`+policy+`">`),
		leaf("title", "", "Cross-zone traffic"),
		element("style", nil, markup(pageStyle)))
	header := element("header", nil,
		leaf("p", "brand", "Zonewarden report · "+r.subject()+" · "+now.UTC().Format("2 January 2006, 15:04 MST")),
		leaf("h1", "", r.headline()))
	main := element("main", nil,
		header, r.cards(), r.pictureSection(), r.adviceSection(), r.serviceSection(),
		r.lossSection(), r.exposureSection(), r.basisSection())
	body := element("body", nil, main, element("script", nil, markup(pageScript)))
	return "<!doctype html>\n" + string(element("html", attributes{"lang", "en"}, head, body)) + "\n"
}

func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func (r *Report) headline() string {
	totals := &r.Totals
	switch {
	case totals.CrossZonePercent == nil:
		return "No traffic between known zones was found."
	case totals.Bill != nil && totals.MonthlySaving > worthwhile*totals.MonthlyCost:
		return fmt.Sprintf("Traffic between zones costs %s a month. One label saves %s of it.",
			money(totals.MonthlyCost), money(totals.MonthlySaving))
	case totals.Bill != nil:
		return "Traffic between zones costs " + money(totals.MonthlyCost) + " a month."
	case totals.BalancedCrossZonePercent != nil && *totals.CrossZonePercent-
		*totals.BalancedCrossZonePercent >= 100*worthwhile:
		return fmt.Sprintf("An estimated %s of traffic crosses zones. One label makes that %s.",
			percentOrUnknown(totals.CrossZonePercent), percentOrUnknown(totals.BalancedCrossZonePercent))
	default:
		return "An estimated " + percentOrUnknown(totals.CrossZonePercent) + " of traffic crosses zones."
	}
}

func (r *Report) cards() markup {
	card := func(tone, title, figure, detail string) markup {
		return element("div", class("card "+tone), leaf("h2", "", title), leaf("strong", "", figure), leaf("p", "", detail))
	}
	totals := &r.Totals
	today, balanced := percentOrUnknown(totals.CrossZonePercent), percentOrUnknown(totals.BalancedCrossZonePercent)
	placed := percentOrUnknown(totals.PlacedCrossZonePercent)
	cards := []markup{
		card("cross", "Crosses zones today", today, "No cost is known without Prometheus"),
		card("local", "With the balance label", balanced, "would cross zones"),
		card("local", "And pods near callers", placed, "would cross zones"),
	}
	if totals.Bill != nil {
		volume := amount(totals.MonthlyCrossZoneGiB) + " GiB, " + today + " of all traffic"
		cards = []markup{
			card("cross", "Cost a month", money(totals.MonthlyCost), volume),
			card("local", "The balance label saves", money(totals.MonthlySaving), balanced+" would cross zones"),
			card("local", "Moving pods also saves", money(totals.MonthlyPlacementSaving), placed+" would cross zones"),
		}
	}
	exposed := len(r.where(func(s *Service) bool { return len(s.FailsWithout) > 0 }))
	all := "of " + terminal.Count(totals.Services, "service")
	cards = append(cards, card(toneOf(exposed), "Fail if a zone is lost", strconv.Itoa(exposed), all))
	return element("div", class("cards"), cards...)
}

func toneOf(failures int) string {
	if failures > 0 {
		return "danger"
	}
	return "local"
}

func section(id, title, lead string, content ...markup) markup {
	top := []markup{leaf("h2", "", title)}
	if lead != "" {
		top = append(top, leaf("p", "lead", lead))
	}
	return element("section", attributes{"id", id}, append(top, content...)...)
}

func (r *Report) pictureSection() markup {
	if len(r.Flows) == 0 {
		return ""
	}
	figure := func(title string, share *float64, percent func(Flow) float64) markup {
		caption := element("figcaption", nil, leaf("b", "", title), text(" "+percentOrUnknown(share)+" crosses zones"))
		return element("figure", nil, caption, picture(r.Flows, percent))
	}
	legend := element("p", class("legend"),
		leaf("span", "local", "stays in its zone"), leaf("span", "cross", "crosses zones"))
	return section("flows", "From callers to pods", "", legend, element("div", class("pictures"),
		figure("Today", r.Totals.CrossZonePercent, func(f Flow) float64 { return f.Percent }),
		figure("With the label", r.Totals.BalancedCrossZonePercent, func(f Flow) float64 { return f.BalancedPercent })))
}

func (r *Report) adviceSection() markup {
	var items []markup
	for _, step := range r.advice() {
		content := []markup{text(step.text)}
		if step.command != "" {
			content = append(content, leaf("code", "", step.command))
		}
		items = append(items, element("li", nil, content...))
	}
	if len(items) == 0 {
		return ""
	}
	return section("steps", "Next steps", "", element("ol", nil, items...))
}

func (r *Report) lossSection() markup {
	titles := r.titles()
	var tabs, panels []markup
	for i, zone := range r.Zones {
		id, name := "zone-"+strconv.Itoa(i), terminal.ShortZone(zone.Zone)
		tabs = append(tabs, element("button", attributes{"role", "tab", "aria-controls", id},
			leaf("b", "", name), leaf("span", toneOf(len(zone.Failures)), zone.verdict())))
		panels = append(panels, element("div", attributes{"role", "tabpanel", "id", id}, zone.panel(titles)...))
	}
	if len(tabs) == 0 {
		return ""
	}
	content := append([]markup{element("div", attributes{"role", "tablist"}, tabs...)}, panels...)
	const lead = "The zone's pods are gone and its callers stay, at the moment before anything reacts."
	return section("loss", "If a zone is lost", lead, content...)
}

func (r *Report) exposureSection() markup {
	var items []markup
	for _, weak := range r.exposures() {
		items = append(items, leaf("dt", "", weak.title), leaf("dd", "", strings.Join(weak.services, ", ")))
	}
	if len(items) == 0 {
		return ""
	}
	return section("weak", "Weak today", "", element("dl", nil, items...))
}

func (z *Zone) panel(titles map[string]string) []markup {
	content := []markup{leaf("h3", "", "Without "+terminal.ShortZone(z.Zone)+", "+z.verdict())}
	if z.DrainedServices > 0 {
		content = append(content, leaf("p", "", z.drainNote()))
	}
	var rows []markup
	row := func(host, tone, figure, reason string) {
		name := leaf("th", "", titles[host])
		rows = append(rows, element("tr", nil, name, leaf("td", tone, figure), leaf("td", "words", reason)))
	}
	for _, failure := range z.Failures {
		row(failure.Host, "danger", terminal.Percent(failure.FailedPercent)+" fail", failure.Reason)
	}
	for _, overload := range z.Overloads {
		row(overload.Host, "cross", load(overload.Load)+" load", "no call fails, but its busiest pod carries this")
	}
	return append(content, element("div", class("scroll"), element("table", nil, element("tbody", nil, rows...))))
}

func (r *Report) basisSection() markup {
	items := []markup{
		leaf("dt", "", "Measured"), leaf("dd", "", r.Basis.Measured),
		leaf("dt", "", "Modelled"), leaf("dd", "", r.Basis.Modelled),
		leaf("dt", "", "Not seen"), leaf("dd", "", r.Basis.Unseen),
	}
	for _, note := range r.Notes {
		items = append(items, leaf("dt", "", "Note"), leaf("dd", "", note))
	}
	return section("basis", "What this rests on", "", element("dl", nil, items...))
}

package report

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/zonewarden/zonewarden/internal/terminal"
)

// The picture's measures, in its own units.
const (
	pictureWidth = 520
	// trafficHeight is that of all ribbons together.
	trafficHeight = 170
	// zoneGap leaves room for the name of a zone that has no traffic.
	zoneGap    = 16
	labelWidth = 104
	barWidth   = 6
)

// picture draws callers' zones on the left, pods' zones on the right, and a ribbon as wide as the
// traffic between each pair. A zone has the same place on both sides, so local traffic runs level.
func picture(flows []Flow, percent func(Flow) float64) markup {
	sent, received := map[string]float64{}, map[string]float64{}
	var zones []string
	for _, flow := range flows {
		sent[flow.From] += percent(flow) * trafficHeight / 100
		received[flow.To] += percent(flow) * trafficHeight / 100
		zones = append(zones, flow.From, flow.To)
	}
	slices.Sort(zones)
	const left, right = labelWidth, pictureWidth - labelWidth
	var labels []markup
	// These hold where each zone's next ribbon starts and ends.
	starts, ends := map[string]float64{}, map[string]float64{}
	y := float64(zoneGap / 2)
	for _, zone := range slices.Compact(zones) {
		middle := y + max(sent[zone], received[zone])/2
		starts[zone], ends[zone] = middle-sent[zone]/2, middle-received[zone]/2
		labels = append(labels,
			bar(left-barWidth, starts[zone], sent[zone]), zoneName(zone, left-2*barWidth, middle, "end"),
			bar(right, ends[zone], received[zone]), zoneName(zone, right+2*barWidth, middle, "start"))
		y += max(sent[zone], received[zone]) + zoneGap
	}
	var local, crossing []markup
	for _, flow := range flows {
		height := percent(flow) * trafficHeight / 100
		if height == 0 {
			continue
		}
		const bend = pictureWidth / 2
		from, to := starts[flow.From], ends[flow.To]
		starts[flow.From], ends[flow.To] = from+height, to+height
		path := fmt.Sprintf("M%d %.2fC%d %.2f %d %.2f %d %.2fv%.2fC%d %.2f %d %.2f %d %.2fz",
			left, from, bend, from, bend, to, right, to, height, bend, to+height, bend, from+height, left, from+height)
		title := leaf("title", "", flow.From+" to "+flow.To+": "+terminal.Percent(percent(flow))+" of all traffic")
		if flow.From == flow.To {
			local = append(local, element("path", attributes{"class", "local", "d", path}, title))
		} else {
			crossing = append(crossing, element("path", attributes{"class", "cross", "d", path}, title))
		}
	}
	box := fmt.Sprintf("0 0 %d %.0f", pictureWidth, y-zoneGap/2)
	with := attributes{"viewBox", box, "role", "img", "aria-label", "Traffic from each zone to each zone"}
	return element("svg", with, slices.Concat(local, crossing, labels)...)
}

func coordinate(value float64) string {
	return strconv.FormatFloat(value, 'f', 2, 64)
}

func bar(x, y, height float64) markup {
	return element("rect", attributes{
		"x", coordinate(x), "y", coordinate(y), "width", coordinate(barWidth), "height", coordinate(height),
	})
}

func zoneName(zone string, x, y float64, anchor string) markup {
	// About this many letters fit beside the picture. A longer name is squeezed.
	const letters = 14
	name := terminal.ShortZone(zone)
	with := attributes{"x", coordinate(x), "y", coordinate(y), "text-anchor", anchor}
	if len(name) > letters {
		with = append(with, "textLength", coordinate(labelWidth-2*barWidth), "lengthAdjust", "spacingAndGlyphs")
	}
	return element("text", with, text(name))
}

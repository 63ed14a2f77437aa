package terminal

import (
	"strconv"
	"strings"
)

// Percent never rounds a part to nothing or to the whole.
func Percent(percent float64) string {
	switch {
	case percent > 0 && percent < 0.05:
		return "<0.1%"
	case percent >= 99.95 && percent < 100:
		return ">99.9%"
	default:
		return strings.TrimSuffix(strconv.FormatFloat(percent, 'f', 1, 64), ".0") + "%"
	}
}

// ShortZone leaves out a region that the zone's name repeats, as most clouds' do.
func ShortZone(name string) string {
	if region, rest, _ := strings.Cut(name, "/"); region != "" && strings.HasPrefix(rest, region) {
		return rest
	}
	return name
}

// LoadCell shows a pod's load over the mean. It turns yellow past the balancer's default cap, and
// red where zone-overload fires.
func LoadCell(load float64) Cell {
	cell := Cell{Text: strconv.FormatFloat(load, 'f', 2, 64) + "x"}
	switch {
	case load >= 1.5:
		cell.Style = Red
	case load > 1.2:
		cell.Style = Yellow
	}
	return cell
}

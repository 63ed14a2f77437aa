package explain

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/zonewarden/zonewarden/internal/terminal"
)

// maxColumns is about what a terminal holds. Past it, each row lists its destinations.
const maxColumns = 8

// shades are blues of the 256-colour palette, light to dark, each with text that reads on it.
var shades = []terminal.Style{
	"38;5;16;48;5;195", "38;5;16;48;5;153", "38;5;16;48;5;111", "38;5;231;48;5;26", "38;5;231;48;5;19",
}

var nothing = terminal.Cell{Text: "-", Style: terminal.Faint}

func headings(first string, rest ...string) []terminal.Cell {
	row := []terminal.Cell{{Text: first, Style: terminal.Bold, Left: true}}
	for _, text := range rest {
		row = append(row, terminal.Cell{Text: text, Style: terminal.Bold})
	}
	return row
}

func (a *Answer) matrix() [][]terminal.Cell {
	wide := len(a.Zones) > maxColumns
	columns := []string{"DEMAND"}
	for _, zone := range a.Zones {
		columns = append(columns, short(zone.Locality))
	}
	rows := [][]terminal.Cell{headings(`FROM \ TO`, columns...)}
	if wide {
		rows[0] = append(headings("FROM", "DEMAND"), headings("TO")...)
	}
	for _, from := range a.From {
		row := []terminal.Cell{{Text: orNone(from.Locality), Left: true}, {Text: share(from.DemandPercent)}}
		if !wide {
			for _, zone := range a.Zones {
				row = append(row, shaded(from.To[zone.Locality]))
			}
		}
		if from.Fails {
			row = append(row, terminal.Cell{Text: "every call fails", Style: terminal.Red, Left: true})
		} else if wide {
			row = append(row, terminal.Cell{Text: listShares(from.To), Left: true})
		}
		rows = append(rows, row)
	}
	return rows
}

// short leaves out a region that the zone's name repeats, as most clouds' do.
func short(name string) string {
	if region, rest, _ := strings.Cut(name, "/"); region != "" && strings.HasPrefix(rest, region) {
		return rest
	}
	return orNone(name)
}

func shaded(percent float64) terminal.Cell {
	if percent == 0 {
		return nothing
	}
	return terminal.Cell{Text: share(percent), Style: shades[min(len(shades)-1, int(percent)*len(shades)/100)]}
}

func (a *Answer) zoneTable() [][]terminal.Cell {
	rows := [][]terminal.Cell{headings("PODS IN", "READY", "UNREADY")}
	if a.Mode != Bypassed {
		rows[0] = headings("PODS IN", "READY", "UNREADY", "TRAFFIC", "PER POD", "LOAD")
	}
	for _, zone := range a.Zones {
		row := []terminal.Cell{{Text: orNone(zone.Locality), Left: true}, count(zone.Ready), count(zone.Unready)}
		switch {
		case a.Mode == Bypassed:
		case zone.Ready == 0:
			row = append(row, nothing, nothing, nothing)
		default:
			traffic, perPod := terminal.Cell{Text: share(zone.TrafficPercent)}, terminal.Cell{Text: share(zone.PodPercent)}
			row = append(row, traffic, perPod, loadCell(zone.Load))
		}
		rows = append(rows, row)
	}
	return rows
}

func count(pods int64) terminal.Cell {
	return terminal.Cell{Text: strconv.FormatInt(pods, 10)}
}

// loadCell turns yellow past the balancer's default cap, and red where zone-overload fires.
func loadCell(load float64) terminal.Cell {
	cell := terminal.Cell{Text: fmt.Sprintf("%.2fx", load)}
	if load >= 1.5 {
		cell.Style = terminal.Red
	} else if load > 1.2 {
		cell.Style = terminal.Yellow
	}
	return cell
}

package explain

import (
	"strconv"

	"github.com/zonewarden/zonewarden/internal/terminal"
)

// maxColumns is about what a terminal holds. Past it, each row lists its destinations.
const maxColumns = 8

// shades are blues of the 256-colour palette, light to dark, each with text that reads on it.
var shades = []terminal.Style{
	"38;5;16;48;5;195", "38;5;16;48;5;153", "38;5;16;48;5;111", "38;5;231;48;5;26", "38;5;231;48;5;19",
}

var nothing = terminal.Cell{Text: "-", Style: terminal.Faint}

func (a *Answer) matrix() [][]terminal.Cell {
	wide := len(a.Zones) > maxColumns
	columns := []string{"DEMAND"}
	for _, zone := range a.Zones {
		columns = append(columns, orNone(terminal.ShortZone(zone.Locality)))
	}
	rows := [][]terminal.Cell{terminal.Headings(`FROM \ TO`, columns...)}
	if wide {
		rows[0] = append(terminal.Headings("FROM", "DEMAND"), terminal.Headings("TO")...)
	}
	for _, from := range a.From {
		row := []terminal.Cell{{Text: orNone(from.Locality), Left: true}, {Text: terminal.Percent(from.DemandPercent)}}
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

func shaded(percent float64) terminal.Cell {
	if percent == 0 {
		return nothing
	}
	return terminal.Cell{Text: terminal.Percent(percent), Style: shades[min(len(shades)-1, int(percent)*len(shades)/100)]}
}

func (a *Answer) zoneTable() [][]terminal.Cell {
	rows := [][]terminal.Cell{terminal.Headings("PODS IN", "READY", "UNREADY")}
	if a.Mode != Bypassed {
		rows[0] = terminal.Headings("PODS IN", "READY", "UNREADY", "TRAFFIC", "PER POD", "LOAD")
	}
	for _, zone := range a.Zones {
		row := []terminal.Cell{{Text: orNone(zone.Locality), Left: true}, count(zone.Ready), count(zone.Unready)}
		switch {
		case a.Mode == Bypassed:
		case zone.Ready == 0:
			row = append(row, nothing, nothing, nothing)
		default:
			traffic := terminal.Cell{Text: terminal.Percent(zone.TrafficPercent)}
			perPod := terminal.Cell{Text: terminal.Percent(zone.PodPercent)}
			row = append(row, traffic, perPod, terminal.LoadCell(zone.Load))
		}
		rows = append(rows, row)
	}
	return rows
}

func count(pods int64) terminal.Cell {
	return terminal.Cell{Text: strconv.FormatInt(pods, 10)}
}

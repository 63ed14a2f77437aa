package locality

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
)

// rowJSON is a row as a DestinationRule spells it.
type rowJSON struct {
	From Pattern           `json:"from"`
	To   map[Pattern]int64 `json:"to"`
}

// AppendJSON writes the row as an entry of distribute, as the API server would: compact and sorted.
func (r Row) AppendJSON(out []byte) []byte {
	out = append(out, `{"from":`...)
	out = gjson.AppendJSONString(out, string(r.From))
	out = append(out, `,"to":{`...)
	for i, weight := range r.SortedWeights() {
		if i > 0 {
			out = append(out, ',')
		}
		out = gjson.AppendJSONString(out, string(weight.To))
		out = strconv.AppendInt(append(out, ':'), weight.Percent, 10)
	}
	return append(out, "}}"...)
}

// MarshalJSON is AppendJSON for encoding/json.
func (r Row) MarshalJSON() ([]byte, error) {
	return r.AppendJSON(nil), nil
}

// UnmarshalJSON reads an entry of distribute.
func (r *Row) UnmarshalJSON(data []byte) error {
	var row rowJSON
	if err := json.Unmarshal(data, &row); err != nil {
		return err
	}
	*r = Row{From: row.From}
	for to, percent := range row.To {
		r.To = append(r.To, Weight{to, percent})
	}
	r.To = r.SortedWeights()
	return nil
}

// SortedWeights returns the row's weights in the order of their keys, and leaves the row alone.
func (r Row) SortedWeights() []Weight {
	byKey := func(a, b Weight) int { return cmp.Compare(a.To, b.To) }
	if slices.IsSortedFunc(r.To, byKey) {
		return r.To
	}
	return slices.SortedFunc(slices.Values(r.To), byKey)
}

package policies

import (
	"slices"
	"strconv"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// writtenRow is a row of distribute, with its place.
type writtenRow struct {
	*locality.Row
	block *locality.Block
	index int
}

func (s *ruleSubject) addRows() {
	for block := range s.spec.Blocks() {
		if block.Setting() == nil {
			continue
		}
		s.written = append(s.written, block)
		s.rows = slices.Grow(s.rows, len(block.Setting().Distribute))
		for i := range block.Setting().Distribute {
			s.rows = append(s.rows, rowOf(block, i))
		}
	}
}

func rowOf(block *locality.Block, index int) writtenRow {
	return writtenRow{&block.Setting().Distribute[index], block, index}
}

func (r writtenRow) path() string {
	return itemPath(r.block, "distribute", r.index)
}

func (r writtenRow) keyPath(key locality.Pattern) string {
	return r.path() + ".to[" + jsonread.Quote(key) + "]"
}

// fault identifies a fault of the row by its from.
func (r writtenRow) fault(with locality.Pattern, amount int64) Fault {
	return Fault{Scope: r.block.Scope, Subject: string(r.From), With: string(with), Amount: amount}
}

func settingPath(block *locality.Block) string {
	return block.Place.String() + ".loadBalancer.localityLbSetting"
}

func itemPath(block *locality.Block, list string, index int) string {
	return settingPath(block) + "." + list + "[" + strconv.Itoa(index) + "]"
}

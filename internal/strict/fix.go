package strict

import (
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/internal/spelling"
)

var separators = strings.NewReplacer("_", "", "-", "")

// fixFor says what was probably meant by a key of the object at the end of the trail.
func fixFor(key string, trail []step) string {
	here := trail[len(trail)-1].schema
	nearest := func(s *Schema) string {
		return spelling.Nearest(separators.Replace(key), s.names)
	}
	exact := func(s *Schema) string {
		if s.Fields[key] == nil {
			return ""
		}
		return key
	}
	if place, name := search(trail, exact); name != "" {
		return "It belongs " + place + "."
	}
	if name := nearest(here); name != "" {
		return "Did you mean " + jsonread.Quote(name) + "?"
	}
	if place, name := search(trail, nearest); name != "" {
		return "Did you mean " + jsonread.Quote(name) + ", " + place + "?"
	}
	if len(here.names) == 0 {
		return "Remove it."
	}
	return "The fields here are " + strings.Join(here.names, ", ") + "."
}

// search looks for a field below the trail's end, then below each object around it. The
// shallowest wins, so that a top-level place is named before the same one within a port entry.
func search(trail []step, find func(*Schema) string) (place, name string) {
	type candidate struct {
		schema *Schema
		path   string
	}
	for end := range slices.Backward(trail) {
		for queue := []candidate{{trail[end].schema, pathOf(trail[:end+1])}}; len(queue) > 0; queue = queue[1:] {
			at := queue[0]
			switch name := find(at.schema); {
			case name != "" && at.path == "":
				return "at the top level", name
			case name != "":
				return "in " + at.path, name
			}
			if at.schema.Kind == List {
				queue = append(queue, candidate{at.schema.Each, at.path + "[]"})
			}
			for _, field := range at.schema.names {
				if child := at.schema.Fields[field]; child.Kind == Object || child.Kind == List {
					queue = append(queue, candidate{child, Join(at.path, field)})
				}
			}
		}
	}
	return "", ""
}

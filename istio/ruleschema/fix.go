package ruleschema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/internal/spelling"
)

var separators = strings.NewReplacer("_", "", "-", "")

// fixFor says what was probably meant by a key of the object at the end of the trail.
func fixFor(key string, trail []step) string {
	here, plain := trail[len(trail)-1].schema, separators.Replace(key)
	nearest := func(s *schema) string {
		return spelling.Nearest(plain, s.names)
	}
	exact := func(s *schema) string {
		if s.fields[key] == nil {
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
func search(trail []step, find func(*schema) string) (place, name string) {
	type candidate struct {
		schema *schema
		path   string
	}
	for end := range slices.Backward(trail) {
		for queue := []candidate{{trail[end].schema, pathOf(trail[:end+1])}}; len(queue) > 0; queue = queue[1:] {
			at := queue[0]
			if name := find(at.schema); name != "" {
				return cmp.Or(prefixed("in ", at.path), "at the top level"), name
			}
			if at.schema.kind == list {
				queue = append(queue, candidate{at.schema.each, at.path + "[]"})
			}
			for _, field := range at.schema.names {
				if child := at.schema.fields[field]; child.kind == object || child.kind == list {
					queue = append(queue, candidate{child, join(at.path, field)})
				}
			}
		}
	}
	return "", ""
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

package webhook

import (
	"strings"

	"github.com/tidwall/gjson"
)

// patch is a JSON Patch without its closing bracket. Its paths are our own constants.
type patch []byte

func (p patch) begin(op, path string) patch {
	if len(p) == 0 {
		p = append(make(patch, 0, 1024), '[')
	} else {
		p = append(p, ',')
	}
	return p.text(`{"op":"`, op, `","path":"`, path, `"`)
}

func (p patch) text(parts ...string) patch {
	for _, part := range parts {
		p = append(p, part...)
	}
	return p
}

// set adds a field or replaces it.
func (p patch) set(path, value string) patch {
	return p.begin("add", path).text(`,"value":`, value, "}")
}

func (p patch) remove(path string) patch {
	return p.begin("remove", path).text("}")
}

// annotate brings one of our annotations from one value to another. Empty means absent.
func (p patch) annotate(hasAnnotations bool, key, from, to string) patch {
	if from == to {
		return p
	}
	const annotations = "/metadata/annotations"
	path := annotations + "/" + strings.ReplaceAll(key, "/", "~1")
	if to == "" {
		return p.remove(path)
	}
	if !hasAnnotations {
		p = p.set(annotations, "{}")
	}
	return p.set(path, string(gjson.AppendJSONString(nil, to)))
}

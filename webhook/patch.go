package webhook

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// patch is the operations of a JSON Patch, each after a comma. Its paths are our own constants.
type patch []byte

// set adds a field or replaces it.
func (p patch) set(path, value string) patch {
	return fmt.Appendf(p, `,{"op":"add","path":"%s","value":%s}`, path, value)
}

func (p patch) remove(path string) patch {
	return fmt.Appendf(p, `,{"op":"remove","path":"%s"}`, path)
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

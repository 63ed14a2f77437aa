package manifest

import (
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"
)

// maxYAMLBytes bounds one document, aliases expanded. Parsing takes some 40 times as much memory.
const maxYAMLBytes = 32 << 20

const (
	tooLarge   = "is over the limit of 32 MiB for a YAML document, aliases expanded. Split it, or use JSON"
	unrendered = "is an unrendered template. Check the rendered output, as in " +
		"`helm template CHART | zonewarden check -`"
)

// Document is one YAML document or JSON value of a file.
type Document struct {
	file, text string
	line       int
	isJSON     bool
	// broken is set instead for a part of the file that cannot be cut into documents.
	broken *Problem
	// asJSON says what is wrong with a document that began like JSON, should it not be YAML either.
	asJSON *Problem

	mu sync.Mutex
	// list keeps a list's places for its other items, once one has asked for a line.
	list *place
}

func (d *Document) read() (set Set) {
	converted, problem := d.toJSON()
	if problem != nil {
		return Set{Problems: []Problem{*problem}}
	}
	switch value := gjson.Parse(converted); value.Type {
	case gjson.Null:
	case gjson.JSON:
		set.collect(Object{document: d}, value, maxListDepth)
	default:
		set.Problems = []Problem{{d.file, d.linesOf("", "")[0], "holds text where a Kubernetes object belongs"}}
	}
	return set
}

func (d *Document) toJSON() (string, *Problem) {
	switch {
	case d.broken != nil || d.isJSON || d.text == "":
		return d.text, d.broken
	case len(d.text) > maxYAMLBytes || d.aliasesOverflow():
		return "", &Problem{d.file, d.line, tooLarge}
	}
	converted, err := yaml.YAMLToJSON([]byte(d.text))
	if err != nil {
		return "", d.syntaxProblem(err)
	}
	return string(converted), nil
}

// aliasesOverflow is needed as the YAML library bounds the number of aliases but not their length.
func (d *Document) aliasesOverflow() bool {
	if !strings.Contains(d.text, "&") || !strings.Contains(d.text, "*") {
		return false
	}
	_, problem := d.asWritten(Exact)
	return problem != nil && problem.Message == tooLarge
}

func (d *Document) lineAt(offset int) int {
	return d.line + strings.Count(d.text[:max(0, offset)], "\n")
}

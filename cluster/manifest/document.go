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
	tooLarge      = "is over the limit of 32 MiB for a YAML document, aliases expanded. Split it, or use JSON"
	unrendered    = "is an unrendered template. Check its chart's folder or its rendered output, or --exclude it"
	unsubstituted = ", which another tool is to fill in. Check the file after that step, or --exclude it"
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

	// found is set if the user did not name the file, and optional if it holds nothing to check too.
	found, optional bool
	// template is set for what `helm template` printed.
	template *Template
	// repeats is set if a YAML document may hold a key twice.
	repeats bool

	mu sync.Mutex
	// root is filled once someone asks for a line.
	root *place
}

func (d *Document) read() (set Set) {
	converted, problem := d.toJSON()
	switch value := gjson.Parse(converted); {
	case problem != nil:
		set.Problems = []Problem{*problem}
	case value.Type == gjson.JSON:
		set.collect(Object{document: d}, value, maxListDepth)
	case value.Type != gjson.Null:
		at, _ := d.Find(nil)
		set.Problems = []Problem{{at.File, at.Line, "holds text where a Kubernetes object belongs"}}
	}
	// A template may spell anything as its kind.
	set.Partial = len(set.Problems) > 0 && (strings.Contains(d.text, "Service") || strings.Contains(d.text, "kind: {"))
	if d.optional {
		set.Skipped, set.Problems = set.Problems, nil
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
	converted, err := yaml.YAMLToJSONStrict([]byte(d.text))
	if err != nil {
		// kubectl takes the last of a repeated key.
		d.repeats = true
		converted, err = yaml.YAMLToJSON([]byte(d.text))
	}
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
	return max(1, d.line+strings.Count(d.text[:max(0, offset)], "\n"))
}

package manifest

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"
)

// maxYAMLBytes bounds one document, aliases expanded. Parsing takes some 40 times as much memory.
const maxYAMLBytes = 32 << 20

const unrendered = "is an unrendered template. Check the rendered output, as in `helm template CHART | zonewarden check -`"

// document is one YAML document or JSON value of a file.
type document struct {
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

func (d *document) read() (set Set) {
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

func (d *document) toJSON() (string, *Problem) {
	switch {
	case d.broken != nil || d.isJSON || d.text == "":
		return d.text, d.broken
	case len(d.text) > maxYAMLBytes || expandedSize(d.text) > maxYAMLBytes:
		return "", &Problem{d.file, d.line, fmt.Sprintf("is over the limit of %d MiB for a YAML document, aliases expanded. Split it, or use JSON", maxYAMLBytes>>20)}
	}
	converted, err := yaml.YAMLToJSON([]byte(d.text))
	if err != nil {
		return "", d.explain(err)
	}
	return string(converted), nil
}

var (
	templateAction = regexp.MustCompile(`\{\{-?\s*(?:[.$(]|/\*|(?:if|range|with|end|include|define|template|toYaml|tpl|printf|required|default)\b)`)
	yamlLine       = regexp.MustCompile(`^line (\d+): `)
	// The library counts lines from 0 in these errors of its parser, and from 1 in its scanner's.
	parserError = regexp.MustCompile(`^did not find expected (?:key|node content|'-' indicator|',' or|<document start>)`)
	unprintable = regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f]`)
	badAnchor   = regexp.MustCompile(`^unknown anchor '(.*)'`)
)

// explain words a YAML error, and finds its line in the file.
func (d *document) explain(err error) *Problem {
	if at := templateAction.FindStringIndex(d.text); at != nil {
		return &Problem{d.file, d.lineAt(at[0]), unrendered}
	}
	if d.asJSON != nil {
		return d.asJSON
	}
	message, line := strings.TrimPrefix(err.Error(), "yaml: "), d.line
	if match := yamlLine.FindStringSubmatch(message); match != nil {
		within, _ := strconv.Atoi(match[1])
		if message = message[len(match[0]):]; !parserError.MatchString(message) {
			within--
		}
		line = min(d.line+within, d.lineAt(len(d.text)-1))
	} else if match := badAnchor.FindStringSubmatch(message); match != nil {
		line = d.lineAt(strings.Index(d.text, "*"+match[1]))
		message += `. Quote a value that begins with *`
	} else if at := unprintable.FindStringIndex(d.text); at != nil {
		line = d.lineAt(at[0])
	} else if at := strings.Index(d.text, "{{"); at >= 0 {
		return &Problem{d.file, d.lineAt(at), unrendered}
	}
	return &Problem{d.file, line, fmt.Sprintf("invalid YAML: %.300s", message) + d.likelyCause(line)}
}

// causes are what editors and web pages leave in a file, and the library's errors do not name.
var causes = []struct {
	sign *regexp.Regexp
	fix  string
}{
	{regexp.MustCompile(`(?m)^ *\t`), ". Indent with spaces, not tabs"},
	{regexp.MustCompile(`\x{a0}`), ". Replace the no-break space with a plain one"},
	{regexp.MustCompile("(?m)^```"), ". Remove the Markdown fence"},
	{regexp.MustCompile(`(?m)^\s*//`), ". A comment cannot begin with //"},
}

// likelyCause looks at the line of an error and the two before it.
func (d *document) likelyCause(line int) string {
	lines := strings.Split(d.text, "\n")
	end := min(len(lines), line-d.line+1)
	near := strings.Join(lines[max(0, end-3):end], "\n")
	for _, cause := range causes {
		if cause.sign.MatchString(near) {
			return cause.fix
		}
	}
	return ""
}

func (d *document) lineAt(offset int) int {
	return d.line + strings.Count(d.text[:max(0, offset)], "\n")
}

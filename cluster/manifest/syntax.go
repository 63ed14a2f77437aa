package manifest

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	templateAction = regexp.MustCompile(
		`\{\{-?\s*(?:[.$(]|/\*|(?:if|range|with|end|include|define|template|toYaml|tpl|printf|required|default)\b)`)
	// variable is envsubst's and Flux's.
	variable = regexp.MustCompile(`\$\{[^{}\n]{1,80}\}`)
	yamlLine = regexp.MustCompile(`^line (\d+): `)
	// The library counts lines from 0 in these errors of its parser, and from 1 in its scanner's.
	parserError = regexp.MustCompile(`^did not find expected (?:key|node content|'-' indicator|',' or|<document start>)`)
	unprintable = regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f]`)
	badAnchor   = regexp.MustCompile(`^unknown anchor '(.*)'`)
)

// syntaxProblem words a YAML error, and finds its line in the file.
func (d *Document) syntaxProblem(err error) *Problem {
	if at := templateAction.FindStringIndex(d.text); at != nil {
		return &Problem{d.file, d.lineAt(at[0]), unrendered}
	}
	if d.asJSON != nil {
		return d.asJSON
	}
	message, line := strings.TrimPrefix(err.Error(), "yaml: "), d.line
	if match := yamlLine.FindStringSubmatch(message); match != nil {
		within, _ := strconv.Atoi(match[1])
		message = message[len(match[0]):]
		if !parserError.MatchString(message) {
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
	near := d.near(line)
	if name := variable.FindString(near); name != "" {
		return &Problem{d.file, line, "holds " + name + unsubstituted}
	}
	return &Problem{d.file, line, fmt.Sprintf("invalid YAML: %.300s", message) + likelyCause(near)}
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

// near returns the line of an error and the two before it.
func (d *Document) near(line int) string {
	lines := strings.Split(d.text, "\n")
	end := min(len(lines), line-d.line+1)
	return strings.Join(lines[max(0, end-3):end], "\n")
}

func likelyCause(near string) string {
	for _, cause := range causes {
		if cause.sign.MatchString(near) {
			return cause.fix
		}
	}
	return ""
}

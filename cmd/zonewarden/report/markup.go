package report

import (
	"html"
	"strings"

	"github.com/zonewarden/zonewarden/internal/terminal"
)

// markup is HTML. Only text and element make it, and both escape what they are given.
// html/template would do the same, but its reflection makes the whole program twice as large.
type markup string

func text(plain string) markup {
	return markup(html.EscapeString(terminal.Escape(plain)))
}

// attributes alternate names and values.
type attributes []string

func class(name string) attributes {
	return attributes{"class", name}
}

func element(tag string, with attributes, children ...markup) markup {
	var out strings.Builder
	out.WriteString("<" + tag)
	for i := 0; i < len(with); i += 2 {
		out.WriteString(" " + with[i] + `="` + string(text(with[i+1])) + `"`)
	}
	out.WriteString(">")
	for _, child := range children {
		out.WriteString(string(child))
	}
	out.WriteString("</" + tag + ">")
	return markup(out.String())
}

// leaf is an element that holds only text.
func leaf(tag, className, plain string) markup {
	if className == "" {
		return element(tag, nil, text(plain))
	}
	return element(tag, class(className), text(plain))
}

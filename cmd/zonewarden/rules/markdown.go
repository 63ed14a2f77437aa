package rules

import (
	"context"
	_ "embed" // For the page's template.
	"strings"
	"text/template"

	"github.com/zonewarden/zonewarden/internal/terminal"
)

//go:embed rules.md.tmpl
var page string

// Markdown returns the manual's page of rules.
func Markdown(ctx context.Context) (string, error) {
	entries, err := Entries(ctx)
	if err != nil {
		return "", err
	}
	parsed, err := template.New("rules").Funcs(template.FuncMap{
		"prose": strings.NewReplacer("*", `\*`, "|", `\|`).Replace,
		"wrap":  func(text string) string { return terminal.Wrap(text, 100, "") },
	}).Parse(page)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = parsed.Execute(&out, entries)
	return out.String(), err
}

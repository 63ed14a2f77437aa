// Command reference writes the manual's page of chart values, from the comments in values.yaml.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/zonewarden/zonewarden/test/controlplane"
)

//go:generate go run .

var pagePath = controlplane.RepoPath("docs", "values.md")

func main() {
	text, err := page()
	if err == nil {
		err = os.WriteFile(pagePath, []byte(text), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

const heading = "<!-- Written by `make generate` from charts/zonewarden/values.yaml. -->\n" + `# Chart values

The keys from mode to server are also those of [the configuration file](configuration.md).

| Value | Default | Meaning |
|---|---|---|
`

func page() (string, error) {
	text, err := os.ReadFile(controlplane.RepoPath("charts", "zonewarden", "values.yaml"))
	if err != nil {
		return "", err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return "", err
	}
	out := &strings.Builder{}
	out.WriteString(heading)
	err = writeRows(out, "", document.Content[0])
	return out.String(), err
}

// writeRows gives each value a row, and also each group of values that has a comment.
func writeRows(out *strings.Builder, prefix string, mapping *yaml.Node) error {
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		name, meaning := prefix+key.Value, prose(key.HeadComment)
		if value.Kind != yaml.MappingNode || len(value.Content) == 0 {
			written, err := yaml.Marshal(value)
			if err != nil {
				return err
			}
			fmt.Fprintf(out, "| `%s` | `%s` | %s |\n", name, strings.TrimSpace(string(written)), meaning)
			continue
		}
		if meaning != "" {
			fmt.Fprintf(out, "| `%s` | | %s |\n", name, meaning)
		}
		if err := writeRows(out, name+".", value); err != nil {
			return err
		}
	}
	return nil
}

// prose takes the last paragraph of a comment, as an earlier one speaks of a whole section.
func prose(comment string) string {
	paragraphs := strings.Split(comment, "\n\n")
	text := strings.NewReplacer("\n# ", " ", "|", `\|`, "<", "&lt;").Replace(paragraphs[len(paragraphs)-1])
	return strings.TrimPrefix(text, "# ")
}

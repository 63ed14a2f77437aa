package manifest

import (
	"os"
	"path/filepath"
	"strings"
)

// fromHelm finds the template of each document that `helm template` printed. Its comment names the
// chart, not the chart's folder, so the usual places are tried.
func fromHelm(documents []*Document) []*Document {
	templates := map[string]*Template{}
	for _, document := range documents {
		first, _, _ := strings.Cut(document.text, "\n")
		source, marked := strings.CutPrefix(first, "# Source: ")
		if !marked || !filepath.IsLocal(source) || !strings.Contains(source, "/templates/") {
			continue
		}
		if templates[source] == nil {
			templates[source] = findTemplate(source)
		}
		if template := templates[source]; template.Text != "" {
			document.template = template
		}
		// Without the template, the line within its output is the best guess.
		document.file, document.line = templates[source].File, 0
	}
	return documents
}

func findTemplate(source string) *Template {
	_, inChart, _ := strings.Cut(source, "/")
	for _, path := range []string{source, "charts/" + source, "helm/" + source, "chart/" + inChart, inChart} {
		if text := readLocal(path); text != "" {
			chart, _, _ := strings.Cut("/"+path, "/templates/")
			values := filepath.Join("."+chart, "values.yaml")
			return &Template{File: path, Text: text, Values: []*Document{Fragment(Position{values, 1}, readLocal(values))}}
		}
	}
	return &Template{File: source}
}

// readLocal returns "" for anything but a regular file below the working folder.
func readLocal(path string) string {
	root, err := os.OpenRoot(".")
	if err != nil {
		return ""
	}
	defer root.Close()
	if info, err := root.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxYAMLBytes {
		return ""
	}
	text, _ := root.ReadFile(path)
	return string(text)
}

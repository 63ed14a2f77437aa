package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/zonewarden/zonewarden/cluster/manifest"
	"github.com/zonewarden/zonewarden/cluster/render"
)

func TestValuesAndSubchartsResolveAsInHelm(t *testing.T) {
	const show = "kind: Shown\napiVersion: v1\nmetadata: {name: {{ .Chart.Name }}}\nvalues: {{ omit .Values \"inner\" \"a\" \"b\" \"off\" \"plain\" | toJson }}\n"
	root := t.TempDir()
	for name, text := range map[string]string{
		"Chart.yaml": `{apiVersion: v2, name: top, version: 1.0.0, dependencies: [
  {name: sub, version: 1.0.0, alias: a, condition: "a.absent,a.enabled", import-values: [data, {child: nested, parent: took.nested}]},
  {name: sub, version: 1.0.0, alias: b, tags: [extra]},
  {name: sub, version: 1.0.0, alias: "off", condition: off.enabled, tags: [extra]}]}`,
		"values.yaml":                  "{size: 1, unset: null, gone: {a: 1, b: 2}, global: {zone: top}, tags: {extra: false}, 'off': {enabled: false}, a: {size: null, nested: {p: 5}}, shared: mine}",
		"templates/a.yaml":             show,
		"charts/sub/Chart.yaml":        "{apiVersion: v2, name: sub, version: 1.0.0, dependencies: [{name: inner, version: 1.0.0, condition: inner.enabled}]}",
		"charts/sub/values.yaml":       "{enabled: true, size: 3, nested: {p: 1, q: 2}, global: {zone: sub, own: 1}, exports: {data: {shared: theirs, extra: 1}}}",
		"charts/sub/templates/a.yaml":  show,
		"charts/plain/Chart.yaml":      "{apiVersion: v2, name: plain, version: 1.0.0}",
		"charts/plain/templates/a.yml": show,

		"charts/sub/charts/inner/Chart.yaml":       "{apiVersion: v2, name: inner, version: 1.0.0}",
		"charts/sub/charts/inner/values.yaml":      "{enabled: true}",
		"charts/sub/charts/inner/templates/a.yaml": show + "path: {{ .Template.Name }}\n",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o600))
	}
	texts := func(set manifest.Set) map[string]bool {
		all := map[string]bool{}
		for _, object := range set.Objects {
			all[object.JSON] = true
		}
		return all
	}
	for _, values := range []string{"{}", "{tags: {extra: true}, gone: {a: null}, global: {zone: given}, b: {size: 4, nested: {q: null}}}", "{a: {enabled: false}, gone: null}"} {
		file := writeFile(t, "values.yaml", values)
		printed, err := cluster.Helm(t.Context(), "template", root, "--values", file)
		must(t, err)
		reader := manifest.Reader{Kinds: []string{"Shown"}, Render: func(tree *manifest.Tree) manifest.Set {
			return render.Render(tree, "default", []string{file})
		}}
		same(t, texts(manifest.Read([]string{writeFile(t, "printed.yaml", printed.Stdout)}, nil)), texts(reader.Read([]string{root}, nil)))
	}
}

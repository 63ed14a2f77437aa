package render

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/zonewarden/zonewarden/cluster/manifest"
)

// maxChartBytes is Helm's own limit.
const maxChartBytes = 100 << 20

// load reads a chart and the subcharts that the tree holds. Helm's own loader would follow a link
// anywhere. parents are the folders of the charts that led here.
func (r *release) load(folder string, parents []string) (*chart.Chart, error) {
	folder, err := r.tree.Resolve(folder)
	if err != nil {
		return nil, fmt.Errorf("a subchart %w", err)
	}
	if slices.Contains(parents, folder) {
		return nil, errors.New("it depends on itself")
	}
	files, err := r.readFiles(folder)
	if err != nil {
		return nil, err
	}
	loaded, err := loader.LoadFiles(files)
	if err != nil {
		return nil, err
	}
	for _, template := range loaded.Templates {
		r.names[template] = r.tree.Name(filepath.Join(folder, template.Name))
	}
	for _, file := range files {
		if file.Name == "values.yaml" {
			start := manifest.Position{File: r.tree.Name(filepath.Join(folder, file.Name)), Line: 1}
			r.valuesFiles = append(r.valuesFiles, manifest.Fragment(start, string(file.Data)))
		}
	}
	return loaded, r.loadSubcharts(loaded, folder, append(parents, folder))
}

func (r *release) readFiles(folder string) (files []*archive.BufferedFile, err error) {
	text, _ := r.tree.ReadFile(filepath.Join(folder, ignore.HelmIgnore))
	ignored, err := ignore.Parse(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	ignored.AddDefaults()
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		skipped := err != nil || name == "charts" || name == ".git" || ignored.Ignore(name, info)
		if entry.IsDir() && skipped {
			return fs.SkipDir
		}
		if entry.IsDir() || skipped {
			return nil
		}
		data, err := r.tree.ReadFile(filepath.Join(folder, name))
		r.bytes += len(data)
		switch {
		case r.bytes > maxChartBytes:
			return errors.New("it is over Helm's limit of 100 MiB")
		case err == nil:
			files = append(files, &archive.BufferedFile{Name: name, Data: bytes.TrimPrefix(data, []byte("\ufeff"))})
		case strings.HasPrefix(name, "templates") || name == "values.yaml" || name == "Chart.yaml":
			return err
		}
		return nil
	})
	return files, err
}

// loadSubcharts takes those in charts/, and then those that a file:// repository names.
func (r *release) loadSubcharts(parent *chart.Chart, folder string, parents []string) error {
	var entries []fs.DirEntry
	charts, err := r.tree.Resolve(filepath.Join(folder, "charts"))
	if err == nil {
		entries, _ = os.ReadDir(charts)
	}
	for _, entry := range entries {
		subchart, err := r.loadSubchart(filepath.Join(charts, entry.Name()), parents)
		if err != nil {
			return err
		}
		if subchart != nil {
			parent.AddDependency(subchart)
		}
	}
	for _, dependency := range parent.Metadata.Dependencies {
		path, local := strings.CutPrefix(dependency.Repository, "file://")
		if !local || subchartNamed(parent, dependency.Name) != nil {
			continue
		}
		subchart, err := r.loadSubchart(filepath.Join(folder, path), parents)
		if err != nil {
			return err
		}
		if subchart != nil {
			parent.AddDependency(subchart)
		}
	}
	return nil
}

// loadSubchart returns nil if the tree holds no chart at the path.
func (r *release) loadSubchart(path string, parents []string) (*chart.Chart, error) {
	if strings.IndexAny(filepath.Base(path), "_.") == 0 {
		return nil, nil
	}
	if _, err := r.tree.Resolve(filepath.Join(path, "Chart.yaml")); err == nil {
		return r.load(path, parents)
	}
	if filepath.Ext(path) != ".tgz" {
		return nil, nil
	}
	packed, err := r.tree.ReadFile(path)
	if err != nil {
		return nil, err
	}
	subchart, err := loader.LoadArchive(bytes.NewReader(packed))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.tree.Name(path), err)
	}
	for key, template := range templatesOf(subchart) {
		r.names[template] = filepath.Join(r.tree.Name(path), key)
	}
	return subchart, nil
}

func subchartNamed(parent *chart.Chart, name string) *chart.Chart {
	for _, subchart := range parent.Dependencies() {
		if subchart.Name() == name {
			return subchart
		}
	}
	return nil
}

package render

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/zonewarden/zonewarden/cluster/manifest"
	"github.com/zonewarden/zonewarden/internal/parallel"
)

// meshAPIs are offered to charts, which often leave a rule out of a cluster without them.
var meshAPIs = []string{
	"networking.istio.io/v1", "networking.istio.io/v1/DestinationRule",
	"networking.istio.io/v1beta1", "networking.istio.io/v1beta1/DestinationRule",
	"networking.istio.io/v1alpha3", "networking.istio.io/v1alpha3/DestinationRule",
	"argoproj.io/v1alpha1", "flagger.app/v1beta1",
}

// valuesFile is one of --values.
type valuesFile struct {
	values   common.Values
	document *manifest.Document
	// chart is the folder of the one chart that it is for, or "".
	chart string
}

func renderCharts(tree *manifest.Tree, namespace string, values []string) manifest.Set {
	var folders []string
	for _, file := range tree.Files {
		if filepath.Base(file.Real) == "Chart.yaml" {
			folder := filepath.Dir(file.Real)
			folders = append(folders, folder)
			for _, part := range []string{"Chart.yaml", "values.yaml", "templates", "charts", "crds", "files"} {
				tree.Claim(filepath.Join(folder, part))
			}
		}
	}
	// A subchart is rendered with its parent, which sets its values.
	folders = slices.DeleteFunc(folders, tree.Claimed)
	given, set := readValues(tree, values, folders)
	if len(folders) == 0 || len(set.Problems) > 0 {
		return set
	}
	defer silence()()
	for _, rendered := range parallel.Map(folders, func(folder string) manifest.Set {
		return newRelease(tree, folder, given).render(namespace)
	}) {
		set.Add(rendered)
	}
	return set
}

func readValues(tree *manifest.Tree, paths, charts []string) (files []valuesFile, set manifest.Set) {
	for _, name := range paths {
		text, err := os.ReadFile(name)
		file := valuesFile{document: manifest.Fragment(manifest.Position{File: name, Line: 1}, string(text))}
		if err == nil {
			file.values, err = loader.LoadValues(bytes.NewReader(text))
		}
		if err == nil && len(charts) == 0 {
			err = errors.New("is given as --values, but the paths hold no chart")
		}
		if err != nil {
			set.Problems = append(set.Problems, manifest.Problem{File: name, Message: reason(err)})
		}
		resolved, _ := tree.Resolve(name)
		for _, folder := range charts {
			if strings.HasPrefix(resolved, folder+string(filepath.Separator)) && len(folder) > len(file.chart) {
				file.chart = folder
			}
		}
		files = append(files, file)
	}
	return files, set
}

// release is one chart, with its subcharts, being rendered.
type release struct {
	tree   *manifest.Tree
	folder string
	values common.Values
	// valuesFiles are in the order of their precedence, highest first.
	valuesFiles []*manifest.Document
	// names holds the file of each template that was read from a folder.
	names map[*common.File]string
	// missing are the dependencies that are on, but not in the tree.
	missing []string
	bytes   int
}

func newRelease(tree *manifest.Tree, folder string, given []valuesFile) *release {
	r := &release{tree: tree, folder: folder, names: map[*common.File]string{}}
	for _, file := range given {
		if file.chart == "" || file.chart == folder {
			r.values = loader.MergeMaps(r.values, file.values)
			r.valuesFiles = slices.Insert(r.valuesFiles, 0, file.document)
		}
	}
	return r
}

// render leaves out each template that fails and tries again, so that a Secret which wants a
// password does not hide the rule beside it.
func (r *release) render(namespace string) (set manifest.Set) {
	name := r.tree.Name(r.folder)
	root, err := r.load(r.folder, nil)
	if err != nil {
		set.Omit("The chart %s is not checked: %s.", name, reason(err))
		return set
	}
	if root.Metadata.Type == "library" {
		return set
	}
	values := r.resolve(root, r.values, nil)
	templates := templatesOf(root)
	var causes []string
	if len(r.missing) > 0 {
		causes = append(causes, "it lacks "+strings.Join(r.missing, ", ")+", which `helm dependency build` fetches")
	}
	for retries := 0; ; retries++ {
		output, err := guarded(func() (map[string]string, error) {
			return engine.Render(root, scope(values, namespace))
		})
		if err == nil {
			set.Add(r.parse(output, templates))
			break
		}
		if len(causes) == 0 {
			causes = append(causes, reason(err))
		}
		failed := templates[culprit(err, templates)]
		if failed == nil || len(failed.Data) == 0 || retries == maxRetries {
			set.Omit("The chart %s is not checked: %s.", name, causes[0])
			return set
		}
		if strings.HasPrefix(err.Error(), "parse error") && r.tree.Matters(string(failed.Data)) {
			set.Problems = append(set.Problems, manifest.Problem{File: r.nameOf(failed), Message: reason(err)})
		}
		failed.Data = nil
	}
	if len(causes) > 0 {
		set.Omit("The chart %s is checked in part: %s.", name, causes[0])
	}
	return set
}

// maxRetries bounds the time spent on a chart that mostly fails, as each try parses it all again.
const maxRetries = 30

// scope is made anew for each try, as templates can change their values.
func scope(values common.Values, namespace string) common.Values {
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.APIVersions = slices.Concat(capabilities.APIVersions, meshAPIs)
	return common.Values{
		"Values":       common.Values(clone(values)),
		"Capabilities": capabilities,
		"Release": map[string]any{
			"Name": "release-name", "Namespace": namespace, "Service": "Helm",
			"Revision": 1, "IsInstall": true, "IsUpgrade": false,
		},
	}
}

// templatesOf keys templates as the engine does.
func templatesOf(c *chart.Chart) map[string]*common.File {
	templates := map[string]*common.File{}
	for _, template := range c.Templates {
		templates[path.Join(c.ChartFullPath(), template.Name)] = template
	}
	for _, subchart := range c.Dependencies() {
		maps.Copy(templates, templatesOf(subchart))
	}
	return templates
}

// culprit returns the template that an error names first, which is the one that was being rendered.
func culprit(err error, templates map[string]*common.File) (first string) {
	earliest := len(err.Error())
	for key := range templates {
		if at := strings.Index(err.Error(), key+":"); at >= 0 && at < earliest {
			first, earliest = key, at
		}
	}
	return first
}

func (r *release) nameOf(template *common.File) string {
	if name, onDisk := r.names[template]; onDisk {
		return name
	}
	return filepath.Join(r.tree.Name(r.folder), "charts", template.Name)
}

func (r *release) parse(output map[string]string, templates map[string]*common.File) (set manifest.Set) {
	for _, key := range slices.Sorted(maps.Keys(output)) {
		if path.Base(key) == "NOTES.txt" {
			continue
		}
		name := r.nameOf(templates[key])
		parsed := r.tree.Parse(name, output[key])
		for _, object := range parsed.Objects {
			object.Build = r.folder
			object.Origins = []manifest.Origin{manifest.Template{
				File: name, Text: string(templates[key].Data), Kind: object.Kind, Values: r.valuesFiles,
			}}
		}
		for i, problem := range parsed.Problems {
			parsed.Problems[i].Line = 0
			parsed.Problems[i].Message = fmt.Sprintf("line %d of its output: %s", problem.Line, problem.Message)
		}
		set.Add(parsed)
	}
	return set
}

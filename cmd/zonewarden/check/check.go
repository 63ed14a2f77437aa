// Package check applies the webhook's checks to files, or to what a cluster already holds.
package check

import (
	"cmp"
	"context"
	"slices"

	"github.com/zonewarden/zonewarden/cluster/manifest"
	"github.com/zonewarden/zonewarden/cluster/snapshot"
	"github.com/zonewarden/zonewarden/cluster/workload"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/findings"
	"github.com/zonewarden/zonewarden/internal/parallel"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/policies"
)

// Request says what to check: the sources' paths or, with none, the cluster's own objects.
type Request struct {
	snapshot.Sources
	Config config.Config
	Scope  Scope
	// AsStored checks the files' objects as if a cluster held them.
	AsStored bool
}

// Run returns an error only if the cluster cannot be read. Faults of files are in the report.
func Run(ctx context.Context, request Request) (*findings.Report, error) {
	taken, err := snapshot.Take(ctx, request.Config.NewView(), request.Sources)
	if err != nil {
		return nil, err
	}
	c := &checker{
		Snapshot:  taken,
		stored:    request.AsStored,
		config:    &request.Config.Config,
		evaluator: policies.NewEvaluator(request.Config.Config, taken.View),
		report:    &findings.Report{Errors: taken.Problems, Notes: taken.Notes},
	}
	if len(request.Paths) > 0 {
		c.EachBuild(c.checkBuild)
	} else if err := c.checkStored(ctx, request); err != nil {
		return nil, err
	}
	c.noteSkipped()
	c.report.Sort()
	return c.report, nil
}

type checker struct {
	*snapshot.Snapshot
	config    *policies.Config
	evaluator *policies.Evaluator
	report    *findings.Report
	stored    bool
	exempt    int
}

// checkBuild takes each object as a new one, so that a fault stays a denial until it is mended.
func (c *checker) checkBuild(build *snapshot.Build) {
	c.add(parallel.Map(build.Rules, c.checkRule))
	siblings := map[string][]*workload.Workload{}
	for _, w := range build.Workloads {
		siblings[w.Namespace] = append(siblings[w.Namespace], w.Workload)
	}
	c.add(parallel.Map(build.Workloads, func(w snapshot.Workload) result {
		options := c.options(w.Namespace)
		options.Siblings = siblings[w.Namespace]
		return inFile(w.Source, c.evaluator.Workload(w.Workload, nil, options))
	}))
	for _, state := range build.State {
		options := c.options(cmp.Or(state.Key.Namespace, state.Key.Name))
		found := c.evaluator.State(state.Kind, state.Key, options)
		c.report.Findings = append(c.report.Findings, inFile(state.Source, found).findings...)
	}
}

func (c *checker) checkRule(rule snapshot.Rule) result {
	var found []policies.Finding
	for _, finding := range c.evaluator.DestinationRule(rule.Rule, nil, c.options(rule.Namespace)) {
		// A guess about a value adds nothing once the value is known to be refused.
		moot := finding.Severity == policies.Warn && finding.Check != "invalid-value" &&
			slices.ContainsFunc(rule.Invalid, func(f destinationrule.UnknownField) bool { return f.Path == finding.Path })
		if path, written := rule.SourcePath(finding.Path); written && !moot {
			finding.Path = path
			found = append(found, finding)
		}
	}
	return inFile(rule.Source, found)
}

func (c *checker) options(namespace string) policies.Options {
	labels, _ := c.View.Namespace(namespace)
	return policies.Options{Namespace: labels, Stored: c.stored}
}

// result is one object's findings, as they are printed.
type result struct {
	kind, namespace string
	findings        []findings.Finding
}

func resultOf(kind, namespace, name string, found []policies.Finding) result {
	r := result{kind: kind, namespace: namespace}
	for _, f := range found {
		r.findings = append(r.findings, findings.Finding{
			Rule: f.Check, Severity: f.Severity, Message: f.Message, Path: f.Path,
			Kind: kind, Namespace: namespace, Name: name,
		})
	}
	return r
}

func inFile(source *manifest.Object, found []policies.Finding) result {
	r := resultOf(source.Kind, source.Namespace, source.Name, found)
	paths := make([]string, len(found))
	for i, f := range found {
		paths[i] = f.Path
	}
	for i, at := range source.Positions(paths...) {
		r.findings[i].File = at.File
		r.findings[i].Line = at.Line
	}
	return r
}

func (c *checker) add(results []result) {
	for _, r := range results {
		if c.config.ModeOf(r.namespace, c.options(r.namespace).Namespace) == policies.Disabled {
			c.exempt++
			continue
		}
		c.report.AddChecked(r.kind)
		c.report.Findings = append(c.report.Findings, r.findings...)
	}
}

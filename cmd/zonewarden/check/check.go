// Package check applies the webhook's rules to files, or to what a cluster already holds.
package check

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/manifest"
	"github.com/zonewarden/zonewarden/cluster/snapshot"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/config"
	"github.com/zonewarden/zonewarden/cmd/zonewarden/findings"
	"github.com/zonewarden/zonewarden/internal/parallel"
	"github.com/zonewarden/zonewarden/policies"
)

// Request says what to check: the sources' paths or, with none, the cluster's own objects.
type Request struct {
	snapshot.Sources
	Config config.Config
	Scope  Scope
	// AsStored judges the files' objects as if a cluster held them.
	AsStored bool
}

// Run returns an error only if the cluster cannot be read. Faults of files are in the report.
func Run(ctx context.Context, request Request) (*findings.Report, error) {
	taken, err := snapshot.Take(ctx, request.Config.NewView(), request.Sources)
	if err != nil {
		return nil, err
	}
	c := &checker{
		Snapshot: taken,
		stored:   request.AsStored || len(request.Paths) == 0,
		config:   &request.Config.Config,
		judge:    policies.NewEvaluator(request.Config.Config, taken.View),
		report:   &findings.Report{Errors: taken.Problems, Notes: taken.Notes},
	}
	if len(request.Paths) > 0 {
		c.checkFiles()
	} else if err := c.checkStored(ctx, request); err != nil {
		return nil, err
	}
	c.noteSkipped()
	slices.SortStableFunc(c.report.Findings, func(a, b findings.Finding) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Namespace, b.Namespace))
	})
	return c.report, nil
}

type checker struct {
	*snapshot.Snapshot
	config *policies.Config
	judge  *policies.Evaluator
	report *findings.Report
	stored bool
	exempt int
}

// checkFiles judges each object as a new one, so that a fault stays a denial until it is mended.
func (c *checker) checkFiles() {
	c.add(&c.report.Rules, parallel.Map(c.Rules, func(rule snapshot.Rule) judged {
		object := c.subject(string(cluster.DestinationRules), rule.Namespace, rule.Name, rule.Source)
		return object.with(slices.Concat(
			c.judge.UnknownFields(rule.Rule, rule.Unknown, object.options),
			c.judge.DestinationRule(rule.Rule, nil, object.options),
		))
	})...)
	c.add(&c.report.Deployments, parallel.Map(c.Deployments, func(d snapshot.Deployment) judged {
		object := c.subject(deploymentKind, d.Namespace, d.Name, d.Source)
		return object.with(c.judge.Deployment(d.Workload, nil, object.options))
	})...)
}

const deploymentKind = "Deployment"

// judged is one object with its findings.
type judged struct {
	kind, namespace, name string
	// source is nil for an object of the cluster.
	source   *manifest.Object
	options  policies.Options
	findings []findings.Finding
}

func (c *checker) subject(kind, namespace, name string, source *manifest.Object) judged {
	labels, _ := c.View.Namespace(namespace)
	return judged{kind: kind, namespace: namespace, name: name, source: source, options: policies.Options{Namespace: labels, Stored: c.stored}}
}

func (j judged) with(found []policies.Finding) judged {
	j.findings = make([]findings.Finding, len(found))
	paths := make([]string, len(found))
	for i, f := range found {
		j.findings[i] = findings.Finding{Rule: f.Rule, Severity: f.Severity, Message: f.Message, Path: f.Path, Kind: j.kind, Namespace: j.namespace, Name: j.name}
		paths[i] = f.Path
	}
	if j.source != nil {
		for i, line := range j.source.Lines(paths...) {
			j.findings[i].File, j.findings[i].Line = j.source.File(), line
		}
	}
	return j
}

func (c *checker) add(count *int, objects ...judged) {
	for i := range objects {
		if object := &objects[i]; c.config.ModeOf(object.namespace, object.options.Namespace) == policies.Disabled {
			c.exempt++
		} else {
			*count++
			c.report.Findings = append(c.report.Findings, object.findings...)
		}
	}
}

package findings

import (
	"net/url"
	"path/filepath"
	"strings"

	"github.com/zonewarden/zonewarden/internal/terminal"
	"github.com/zonewarden/zonewarden/policies"
)

// These types hold the part of SARIF 2.1.0 that we write, under the standard's names.
type (
	sarifLog struct {
		Schema  string `json:"$schema"`
		Version string `json:"version"`
		Runs    []run  `json:"runs"`
	}
	run struct {
		Tool struct {
			Driver toolComponent `json:"driver"`
		} `json:"tool"`
		Invocations []invocation `json:"invocations"`
		Results     []result     `json:"results"`
	}
	toolComponent struct {
		Name           string                `json:"name"`
		Version        string                `json:"version,omitempty"`
		InformationURI string                `json:"informationUri"`
		Rules          []reportingDescriptor `json:"rules"`
	}
	reportingDescriptor struct {
		ID                   string  `json:"id"`
		ShortDescription     message `json:"shortDescription"`
		HelpURI              string  `json:"helpUri"`
		DefaultConfiguration struct {
			Level string `json:"level"`
		} `json:"defaultConfiguration"`
	}
	invocation struct {
		ExecutionSuccessful bool     `json:"executionSuccessful"`
		Notifications       []result `json:"toolExecutionNotifications,omitempty"`
	}
	// result serves as a notification too, which has no rule.
	result struct {
		RuleID    string     `json:"ruleId,omitempty"`
		Level     string     `json:"level"`
		Message   message    `json:"message"`
		Locations []location `json:"locations,omitempty"`
	}
	message struct {
		Text string `json:"text"`
	}
	location struct {
		Physical *physicalLocation `json:"physicalLocation,omitempty"`
		Logical  []logicalLocation `json:"logicalLocations,omitempty"`
	}
	physicalLocation struct {
		ArtifactLocation struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region,omitzero"`
	}
	logicalLocation struct {
		FullyQualifiedName string `json:"fullyQualifiedName"`
		Kind               string `json:"kind"`
	}
)

const (
	home        = "https://github.com/zonewarden/zonewarden"
	sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)

var levels = map[policies.Severity]string{policies.Deny: "error", policies.Warn: "warning"}

func (r *Report) sarif(version string) sarifLog {
	only := run{Results: make([]result, len(r.Findings))}
	only.Tool.Driver = toolComponent{Name: "zonewarden", Version: version, InformationURI: home, Rules: descriptors()}
	for i := range r.Findings {
		f := &r.Findings[i]
		text := plain(f.object() + ": " + f.Path + ": " + f.Message)
		only.Results[i] = result{f.Rule, levels[f.Severity], text, []location{{
			Physical: inFile(f.File, f.Line),
			Logical:  []logicalLocation{{terminal.Escape(f.Kind + "/" + f.Namespace + "/" + f.Name), "resource"}},
		}}}
	}
	outcome := invocation{ExecutionSuccessful: len(r.Errors) == 0}
	for _, problem := range r.Errors {
		outcome.Notifications = append(outcome.Notifications, result{
			Level:     "error",
			Message:   plain(problem.Message),
			Locations: []location{{Physical: inFile(problem.File, problem.Line)}},
		})
	}
	for _, note := range r.Notes {
		outcome.Notifications = append(outcome.Notifications, result{Level: "note", Message: plain(note)})
	}
	only.Invocations = []invocation{outcome}
	return sarifLog{sarifSchema, "2.1.0", []run{only}}
}

func descriptors() []reportingDescriptor {
	var all []reportingDescriptor
	for _, check := range policies.Checks() {
		descriptor := reportingDescriptor{ID: check.ID, ShortDescription: plain(check.Summary)}
		descriptor.HelpURI = home + "/blob/main/docs/rules.md#" + check.ID
		descriptor.DefaultConfiguration.Level = levels[check.Default]
		all = append(all, descriptor)
	}
	return all
}

// A SARIF viewer reads {0} as a placeholder and [text](target) as a link, even in plain text.
var markup = strings.NewReplacer("{", "{{", "}", "}}", "](", "] (")

func plain(text string) message {
	return message{markup.Replace(terminal.Escape(text))}
}

func inFile(file string, line int) *physicalLocation {
	if file == "" {
		return nil
	}
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(file))}
	if filepath.IsAbs(file) {
		uri.Scheme = "file"
	}
	var at physicalLocation
	at.ArtifactLocation.URI, at.Region.StartLine = uri.String(), line
	return &at
}

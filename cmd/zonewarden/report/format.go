package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/internal/terminal"
)

// unknown stands where there is no figure.
const unknown = "-"

// rounded hides what floating point adds to figures such as 25 and 100. Adding 0 turns -0 into 0.
func rounded(value float64) float64 {
	return math.Round(value*1e6)/1e6 + 0
}

func percentOrUnknown(value *float64) string {
	if value == nil {
		return unknown
	}
	return terminal.Percent(*value)
}

func load(value float64) string {
	if value == 0 {
		return unknown
	}
	return fmt.Sprintf("%.2fx", value)
}

// amount groups thousands, and keeps a decimal on a small figure.
func amount(value float64) string {
	if value > 0 && value < 0.05 {
		return "<0.1"
	}
	if value > 0 && value < 9.95 {
		return strconv.FormatFloat(value, 'f', 1, 64)
	}
	digits := strconv.FormatFloat(value, 'f', 0, 64)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// money keeps the cents of a small sum, and never rounds one to nothing.
func money(value float64) string {
	switch {
	case value == 0:
		return "$0"
	case value < 0:
		return "-" + money(-value)
	case value < 0.005:
		return "<$0.01"
	case value < 9.995:
		return fmt.Sprintf("$%.2f", value)
	default:
		return "$" + amount(value)
	}
}

// spell writes a time as --window takes it. The default reads better as 24h than as 1d.
func spell(window time.Duration) string {
	if window == 24*time.Hour {
		return "24h"
	}
	return model.Duration(window).String()
}

// listed names the first few of some services.
func listed(names []string) string {
	const named = 3
	if len(names) > named+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:named], ", "), len(names)-named)
	}
	return strings.Join(names, ", ")
}

// title is the name that `zonewarden explain` takes.
func (s *Service) title() string {
	if s.Kind == string(cluster.Services) {
		return s.Name + "." + s.Namespace
	}
	return s.Host
}

func (r *Report) titles() map[string]string {
	titles := make(map[string]string, len(r.Services))
	for i := range r.Services {
		titles[r.Services[i].Host] = r.Services[i].title()
	}
	return titles
}

func (r *Report) where(wanted func(*Service) bool) []string {
	var names []string
	for i := range r.Services {
		if wanted(&r.Services[i]) {
			names = append(names, r.Services[i].title())
		}
	}
	slices.Sort(names)
	return names
}

func (r *Report) subject() string {
	subject := terminal.Count(r.Totals.Services, "service") + " in " + terminal.Count(len(r.Zones), "zone")
	if r.Namespace != "" {
		subject += ", namespace " + r.Namespace
	}
	return subject
}

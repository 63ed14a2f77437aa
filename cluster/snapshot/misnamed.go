package snapshot

import (
	"strings"

	"golang.org/x/text/width"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/cluster/manifest"
	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/internal/spelling"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
)

// misnamed catches what was meant as a DestinationRule, and would pass unchecked as another kind.
func misnamed(object *manifest.Object) *manifest.Problem {
	const kind = string(cluster.DestinationRules)
	group, _, _ := strings.Cut(object.APIVersion, "/")
	// Another project may have a kind of this name in a group of its own.
	foreign := strings.Contains(group, ".") && !strings.HasSuffix(group, "istio.io") &&
		!resembles(group, destinationrule.Group)
	switch {
	case group == destinationrule.Group && object.Kind == "":
		return new(object.Problem("kind", "has an apiVersion but no kind"))
	case !resembles(object.Kind, kind):
		return nil
	case strings.Contains(object.APIVersion, "{{"):
		return new(object.Unrendered("apiVersion"))
	case foreign:
		return nil
	case object.Kind != kind:
		message := "Istio has no kind " + jsonread.Quote(object.Kind) + ". Write " + kind
		return new(object.Problem("kind", message))
	default:
		message := "a DestinationRule's apiVersion is networking.istio.io/v1, not " + jsonread.Quote(object.APIVersion)
		return new(object.Problem("apiVersion", message))
	}
}

// resembles also sees through the full-width letters of an East Asian keyboard.
func resembles(written, name string) bool {
	return spelling.Nearest(width.Fold.String(written), []string{name}) != ""
}

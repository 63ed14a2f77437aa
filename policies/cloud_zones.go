package policies

import (
	"regexp"

	"github.com/zonewarden/zonewarden/istio/locality"
)

const (
	compass = `(?:central|(?:north|south)(?:east|west|central)?|east|west(?:central)?)`
	// azurePlaces are those that Azure writes before a direction, as in "uksouth".
	azurePlaces = `(?:australia|austria|belgium|brazil|canada|chile|denmark|france|germany|indonesia|israel|italy|` +
		`japan|korea|malaysia|mexico|newzealand|norway|poland|qatar|southafrica|spain|sweden|switzerland|uae|uk)`
)

// cloudZoneShapes match the zone names of the three big clouds. The first group is the region.
var cloudZoneShapes = []*regexp.Regexp{
	// AWS: us-east-1a, us-gov-west-1b, and the local zone us-west-2-lax-1a.
	regexp.MustCompile(`^([a-z]{2}(?:-gov)?-` + compass + `-\d)(?:-[a-z]{3}-\d)?[a-f]$`),
	// Google Cloud: europe-west4-a.
	regexp.MustCompile(`^((?:africa|asia|australia|europe|me|northamerica|southamerica|us)-` + compass + `\d+)-[a-f]$`),
	// Azure: eastus2-1, uksouth-3.
	regexp.MustCompile(`^(` + compass + `(?:asia|europe|india|us\d?)|` + azurePlaces + compass + `)-[1-3]$`),
}

// cloudZone returns the zone that a name stands for in a public cloud, judging by its shape alone.
func cloudZone(name string) (locality.Locality, bool) {
	for _, shape := range cloudZoneShapes {
		if match := shape.FindStringSubmatch(name); match != nil {
			return locality.Locality{Region: match[1], Zone: name}, true
		}
	}
	return locality.Locality{}, false
}

package policies

import "testing"

func TestCloudZonesAreKnownByShape(t *testing.T) {
	for name, region := range map[string]string{
		"us-east-1a": "us-east-1", "ap-southeast-2c": "ap-southeast-2", "us-gov-west-1b": "us-gov-west-1",
		"cn-northwest-1a": "cn-northwest-1", "us-west-2-lax-1a": "us-west-2",
		"us-central1-f": "us-central1", "europe-west12-a": "europe-west12", "northamerica-northeast1-b": "northamerica-northeast1",
		"eastus-1": "eastus", "eastus2-3": "eastus2", "southcentralus-2": "southcentralus", "westeurope-1": "westeurope",
		"uksouth-2": "uksouth", "germanywestcentral-1": "germanywestcentral", "southeastasia-3": "southeastasia",
		// These are regions, or names that someone made up.
		"us-east-1": "", "us-central1": "", "eastus2": "", "us-west": "", "west-1": "", "region-1": "", "zone-1a": "",
		"north-a": "", "us-ashburn-1": "", "eu-de-1": "", "dc-east-1": "", "uswest-1": "",
	} {
		if zone, _ := cloudZone(name); zone.Region != region {
			t.Errorf("%s: got the region %q, want %q", name, zone.Region, region)
		}
	}
}

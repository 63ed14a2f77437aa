package cli

import "runtime/debug"

// version is set by the build. go install leaves it empty.
var version string

// Version returns the version of this build.
func Version() string {
	if build, found := debug.ReadBuildInfo(); version == "" && found {
		return build.Main.Version
	}
	return version
}

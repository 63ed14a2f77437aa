// Package startup puts off the first garbage collection. The libraries' initialisers allocate just
// enough to start one, which takes a fifth of a short command's time and frees next to nothing.
//
// Go initialises packages in the order of their paths, once their imports are ready, so this one
// comes before those of k8s.io.
package startup

import "runtime/debug"

var gcPercent = debug.SetGCPercent(600)

// RestoreGC brings back the setting of GOGC, for a command that runs for long.
func RestoreGC() {
	debug.SetGCPercent(gcPercent)
}

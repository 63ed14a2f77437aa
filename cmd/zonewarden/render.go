//go:build !norender

package main

import (
	"github.com/zonewarden/zonewarden/cluster/render"
	"github.com/zonewarden/zonewarden/cluster/snapshot"
)

// The image is built with the tag norender. Helm's templates call methods by name, so the linker
// keeps every method of every type: that doubles the binary, and serve has no use for it.
func init() {
	snapshot.Render = render.Render
}

// Package neighbours tests Zonewarden beside the tools that also write its rules, and beside its own last release.
// It is a module of its own, so that their libraries stay out of the product's.
package neighbours

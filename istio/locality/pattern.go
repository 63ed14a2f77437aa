package locality

import (
	"errors"
	"slices"
	"strings"
)

// Pattern is a from or to key of distribute, such as "eu/a/*". A valid one names a prefix of
// region, zone and subzone.
type Pattern string

// Anywhere matches every locality.
const Anywhere Pattern = "*"

var (
	errEmptySegment  = errors.New("has an empty segment")
	errFourthSegment = errors.New("has more than three segments")
	errWildcard      = errors.New("has a * that is not the whole last segment")
)

// Pattern returns the pattern that matches l and everything below it.
func (l Locality) Pattern() Pattern {
	if l.Subzone != "" {
		return Pattern(l.String())
	}
	return Pattern(l.String() + "/*")
}

// Nameable reports whether a valid pattern can single out l's zone.
func (l Locality) Nameable() bool {
	return l.Region != "" && l.Zone != "" && !strings.ContainsAny(l.Region+l.Zone, "*/")
}

// Matches follows Istio for any text, valid or not.
func (p Pattern) Matches(l Locality) bool {
	return Parse(string(p)).covers(l)
}

// MatchesAny reports whether the pattern matches one of the localities.
func (p Pattern) MatchesAny(localities []Locality) bool {
	return slices.ContainsFunc(localities, Parse(string(p)).covers)
}

// covers reports whether l, a parsed pattern, matches a locality.
func (l Locality) covers(other Locality) bool {
	return (l.Region == other.Region || l.Region == "*") &&
		(l.Zone == other.Zone || l.Zone == "*" || l.Zone == "") &&
		(l.Subzone == other.Subzone || l.Subzone == "*" || l.Subzone == "")
}

// Validate says what is wrong with the pattern, as a phrase that can follow it.
func (p Pattern) Validate() error {
	rest := string(p)
	for range 3 {
		segment, tail, more := strings.Cut(rest, "/")
		switch {
		case segment == "":
			return errEmptySegment
		case strings.Contains(segment, "*") && (segment != "*" || more):
			return errWildcard
		case !more:
			return nil
		}
		rest = tail
	}
	return errFourthSegment
}

// Stem is a valid pattern without its wildcard: "eu/a" for "eu/a/*", and "" for "*".
// One pattern covers another exactly when its stem is the other's or an ancestor of it.
func (p Pattern) Stem() Stem {
	return Stem(strings.TrimSuffix(strings.TrimSuffix(string(p), "*"), "/"))
}

// Stem is the fixed part of a pattern.
type Stem string

// Parent drops the last segment. The empty stem has no parent.
func (s Stem) Parent() (Stem, bool) {
	return s[:max(0, strings.LastIndexByte(string(s), '/'))], s != ""
}

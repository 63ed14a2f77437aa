package main

import (
	"bytes"
	"encoding/xml"
	"math"
	"testing"
)

func TestTheGridHasThePublishedSize(t *testing.T) {
	if size := newGrid().size(); size != 39_273_145 {
		t.Errorf("the grid has %d cases", size)
	}
}

func TestTheSolverStaysNearTheCeiling(t *testing.T) {
	const count = 20_000
	g := newGrid()
	got := measure(g, g.sample(count), count)
	// A sample's mean strays by more than the margin over 87.9, but its gap to the ceiling does not.
	const gridCeiling, gridTarget, publishedEven = 89.65, 87.9, 38.84
	if math.Abs(got.kep.ceiling.localPercent()-gridCeiling) > 0.3 || math.Abs(got.kep.even.localPercent()-publishedEven) > 0.3 {
		t.Errorf("the sample is not like the grid: %+v", got.kep)
	}
	for _, set := range []struct {
		name string
		scores
		gap float64
	}{
		{"KEP-2004 grid", got.kep, gridCeiling - gridTarget},
		{"shuffled pairing", got.shuffled, 1.85},
		{"six zones", got.sixZones, 1.45},
		{"even pods", got.evenPods, 0.3},
	} {
		if gap := set.ceiling.localPercent() - set.ours.localPercent(); gap < 0 || gap > set.gap {
			t.Errorf("%s: %.3f points under the ceiling, want 0 to %.2f", set.name, gap, set.gap)
		}
		if set.ours.hottest > 1.2+1e-9 {
			t.Errorf("%s: an endpoint gets %v times the mean", set.name, set.ours.hottest)
		}
	}
	if local := got.evenPods.ours.localPercent(); local < 99-1e-9 {
		t.Errorf("even pods keep %.3f%% local, want 99%% or more", local)
	}
}

func TestTheChartPlotsEachCapInsideItsFrame(t *testing.T) {
	var svg struct {
		Curves []struct {
			Points string `xml:"points,attr"`
		} `xml:"polyline"`
		Dots []struct {
			X float64 `xml:"cx,attr"`
			Y float64 `xml:"cy,attr"`
		} `xml:"circle"`
	}
	if err := xml.Unmarshal(chart(newGrid().sample(200)), &svg); err != nil {
		t.Fatal(err)
	}
	if len(svg.Curves) != 2 || len(bytes.Fields([]byte(svg.Curves[1].Points))) != 7 || len(svg.Dots) != 4 {
		t.Errorf("want two curves of seven points and four dots, got %+v", svg)
	}
	for _, dot := range svg.Dots {
		if dot.X < left || dot.X > right || dot.Y < top || dot.Y > bottom {
			t.Errorf("%+v is outside the plot", dot)
		}
	}
}

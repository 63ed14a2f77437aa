package main

import (
	"fmt"
	"iter"
	"math/rand/v2"

	"github.com/zonewarden/zonewarden/balancer/solver"
	"github.com/zonewarden/zonewarden/istio/locality"
)

// cases yields services in one region. Demand follows the number of nodes in each zone.
type cases = iter.Seq[[]solver.Zone]

type triple = [3]int64

var localities = func() (names [6]locality.Locality) {
	for i := range names {
		names[i] = locality.Locality{Region: "r", Zone: fmt.Sprint("z", i)}
	}
	return names
}()

func service(nodes, endpoints []int64) []solver.Zone {
	zones := make([]solver.Zone, len(nodes))
	for i := range zones {
		zones[i] = solver.Zone{Locality: localities[i], Capacity: endpoints[i], Demand: float64(nodes[i])}
	}
	return zones
}

// triples lists every non-decreasing triple of first, first+step, and so on up to last.
func triples(first, last, step int64) []triple {
	var all []triple
	for a := first; a <= last; a += step {
		for b := a; b <= last; b += step {
			for c := b; c <= last; c += step {
				all = append(all, triple{a, b, c})
			}
		}
	}
	return all
}

// grid is the input of KEP-2004's simulator: every pairing of nodes with endpoints, and then
// large services on even nodes.
type grid struct {
	nodes, endpoints, large []triple
}

func newGrid() grid {
	// The first triple of endpoints is all zeros.
	return grid{nodes: triples(1, 10, 1), endpoints: triples(0, 100, 1)[1:], large: triples(100, 996, 7)}
}

func (g grid) size() int {
	return len(g.nodes)*len(g.endpoints) + len(g.large)
}

func (g grid) at(i int) (nodes, endpoints triple) {
	if i < len(g.large) {
		return triple{30, 30, 30}, g.large[i]
	}
	i -= len(g.large)
	return g.nodes[i%len(g.nodes)], g.endpoints[i/len(g.nodes)]
}

func (g grid) all() cases {
	return func(yield func([]solver.Zone) bool) {
		for i := range g.size() {
			if nodes, endpoints := g.at(i); !yield(service(nodes[:], endpoints[:])) {
				return
			}
		}
	}
}

// draw yields the same count services on every run.
func draw(count int, next func(*rand.Rand) []solver.Zone) cases {
	return func(yield func([]solver.Zone) bool) {
		random := rand.New(rand.NewPCG(2004, 1))
		for range count {
			if !yield(next(random)) {
				return
			}
		}
	}
}

func (g grid) sample(count int) cases {
	return draw(count, func(random *rand.Rand) []solver.Zone {
		nodes, endpoints := g.at(random.IntN(g.size()))
		return service(nodes[:], endpoints[:])
	})
}

// shuffled breaks the grid's habit of giving the most endpoints to the zone with the most nodes.
func (g grid) shuffled(count int) cases {
	return draw(count, func(random *rand.Rand) []solver.Zone {
		nodes, endpoints := g.at(random.IntN(g.size()))
		random.Shuffle(len(endpoints), func(a, b int) { endpoints[a], endpoints[b] = endpoints[b], endpoints[a] })
		return service(nodes[:], endpoints[:])
	})
}

// sixZones draws each zone's nodes and endpoints from the grid's ranges, independently.
func sixZones(count int) cases {
	return draw(count, func(random *rand.Rand) []solver.Zone {
		var nodes, endpoints [6]int64
		for endpoints == [6]int64{} {
			for i := range nodes {
				nodes[i], endpoints[i] = 1+random.Int64N(10), random.Int64N(101)
			}
		}
		return service(nodes[:], endpoints[:])
	})
}

// evenPods spreads 3 to 30 pods as evenly as they go over three zones of equal demand.
func evenPods(yield func([]solver.Zone) bool) {
	for pods := int64(3); pods <= 30; pods++ {
		if !yield(service([]int64{1, 1, 1}, []int64{(pods + 2) / 3, (pods + 1) / 3, pods / 3})) {
			return
		}
	}
}

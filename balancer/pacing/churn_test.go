package pacing

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/zonewarden/zonewarden/balancer/planner"
)

// evict takes a random pod every 15 s for an hour. Its successor is ready in the same zone after a while.
func evict(w *world, random *rand.Rand, startup time.Duration) {
	const every = 15 * time.Second
	for range time.Hour / every {
		zone := random.IntN(3)
		w.pods[zone]--
		w.pass(startup)
		w.pods[zone]++
		w.roster++
		w.pass(every - startup)
	}
}

// roll replaces every pod as a Deployment does. Old pods go in any order, and new ones to the zones in turn.
func roll(w *world, random *rand.Rand, surge, unavailable int, startup time.Duration) {
	var old []int
	for zone, count := range w.pods {
		old = append(old, slices.Repeat([]int{zone}, int(count))...)
	}
	random.Shuffle(len(old), func(i, j int) { old[i], old[j] = old[j], old[i] })
	replicas, first := len(old), random.IntN(3)
	for ready := 0; ready < replicas || len(old) > 0; {
		for len(old) > 0 && len(old)+ready > replicas-unavailable {
			w.pods[old[0]]--
			old = old[1:]
		}
		w.roster++
		w.pass(startup)
		for range min(replicas-ready, replicas+surge-len(old)-ready) {
			w.pods[(first+ready)%3]++
			ready++
		}
	}
}

// checkCalm holds a world that has just been through churn to what the manual promises.
func (w *world) checkCalm(t *testing.T) {
	t.Helper()
	if w.peak > 1.5+planner.Tolerance {
		t.Errorf("a pod got %.3f times the mean", w.peak)
	}
	w.pass(settle + time.Second)
	if w.hottest > 1.2+planner.Tolerance {
		t.Errorf("at rest, a pod gets %.3f times the mean", w.hottest)
	}
}

func TestEvictionsLeaveTrafficLocal(t *testing.T) {
	for _, startup := range []time.Duration{5 * time.Second, 15 * time.Second} {
		w := newWorld(4, 4, 4)
		evict(w, rand.New(rand.NewPCG(1, 2)), startup)
		t.Logf("a pod starts in %v: %.1f%% local, %d writes in an hour", startup, 100*w.meanLocal(), len(w.writes))
		if w.meanLocal() < 0.97 || len(w.writes) > 2 {
			t.Error("want 97% or more, and 2 writes at most")
		}
		w.checkCalm(t)
	}
}

func TestRolloutsLeaveTrafficLocal(t *testing.T) {
	const rounds = 30
	for _, perZone := range []int{4, 10} {
		replicas := 3 * perZone
		for _, strategy := range [][2]int{{(replicas + 3) / 4, replicas / 4}, {1, 0}, {0, 1}} {
			random := rand.New(rand.NewPCG(1, 2))
			local, writes := 0.0, 0.0
			for range rounds {
				w := newWorld(int64(perZone), int64(perZone), int64(perZone))
				w.locals = nil
				roll(w, random, strategy[0], strategy[1], 3*time.Second)
				local += w.meanLocal() / rounds
				w.checkCalm(t)
				writes += float64(len(w.writes)) / rounds
				if len(w.writes) > 5 {
					t.Errorf("got the writes %q", w.writes)
				}
			}
			t.Logf("%d pods, surge and unavailable %v: %.1f%% local, %.1f writes", replicas, strategy, 100*local, writes)
			if local < 0.93 {
				t.Error("want 93% or more")
			}
		}
	}
}

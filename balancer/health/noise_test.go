package health

import (
	"flag"
	"math"
	"strings"
	"testing"
	"time"
)

var days = flag.Int("days", 40, "service-days of noisy traffic to simulate")

// noisyDay is a day of one service in which no zone is ever sick. Its size, rate, usual errors and
// latency are drawn at random, and so is all that happens to it.
func noisyDay(seed uint64) *world {
	shape := newWorld(seed, 0).random
	between := func(least, most float64) float64 { return least * math.Pow(most/least, shape.Float64()) }
	w := newWorld(seed, between(0.1, 3000), 2+shape.IntN(5), 2+shape.IntN(5), 2+shape.IntN(5))
	for _, caller := range w.callers {
		caller.rate *= between(0.3, 3)
	}
	w.spread = between(0.3, 4)
	usual := fate{errors: between(0.0001, 0.04), unanswered: between(0.00001, 0.005), millis: between(2, 500)}
	n := &noise{world: w, usual: usual, between: between}
	w.fate = n.fate
	for range 24 * time.Hour / tick {
		n.disturb()
		w.step()
	}
	return w
}

// episode is a fault that lasts until a tick.
type episode struct {
	fate  fate
	until int
}

type noise struct {
	*world
	usual   fate
	between func(least, most float64) float64

	everywhere, onePod episode
	badPod             *simulatedPod
	// toReplace counts the pods that a rollout has left.
	toReplace, release int
}

func (n *noise) fate(_ *simulatedCaller, pod *simulatedPod) fate {
	switch {
	case n.ticks < n.everywhere.until:
		return n.everywhere.fate
	case n.ticks < n.onePod.until && pod == n.badPod:
		return n.onePod.fate
	case pod.born > 0 && n.ticks-pod.born < int(time.Minute/tick):
		return fate{errors: 2 * n.usual.errors, millis: 5 * n.usual.millis}
	default:
		return n.usual
	}
}

func (n *noise) happens(perDay float64) bool {
	return n.random.Float64() < perDay*tick.Hours()/24
}

func (n *noise) newEpisode() episode {
	bad := n.usual
	switch n.random.IntN(3) {
	case 0:
		bad.errors = n.between(0.02, 0.95)
	case 1:
		bad.unanswered = n.between(0.02, 0.95)
	default:
		bad.millis *= n.between(2, 50)
	}
	return episode{bad, n.ticks + int(n.between(1, 120))}
}

func (n *noise) disturb() {
	// Traffic follows the day, and jumps about every minute.
	if n.ticks%12 == 0 {
		n.load = (1 + 0.7*math.Sin(2*math.Pi*float64(n.ticks)*tick.Hours()/24)) * n.between(0.7, 1.4)
	}
	if n.happens(6) {
		n.everywhere = n.newEpisode()
	}
	if n.happens(24) {
		n.onePod, n.badPod = n.newEpisode(), n.pods[n.random.IntN(len(n.pods))]
	}
	// A proxy that restarts loses what it has counted, and misses a scrape.
	if n.happens(24) {
		pod := n.pods[n.random.IntN(len(n.pods))]
		pod.proxy = proxy{offset: pod.offset}
	}
	if n.happens(3) {
		n.toReplace = len(n.pods)
		n.release++
	}
	if n.toReplace > 0 && n.ticks%4 == 0 {
		n.replaceOldest(1 + n.release)
		n.toReplace--
	}
}

func TestNoiseLeavesNoZone(t *testing.T) {
	shifts := 0
	for seed := range uint64(*days) {
		for _, event := range noisyDay(seed).events {
			if strings.HasPrefix(event.Reason, "ZoneSick") {
				shifts++
				t.Logf("day %d: %s", seed, event.Message)
			}
		}
	}
	t.Logf("%d false shifts in %d service-days", shifts, *days)
	if 1000*shifts >= *days {
		t.Error("that is one in 1,000 or more")
	}
}

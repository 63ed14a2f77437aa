package health

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const seeds = 40

var failsAFifth = fate{errors: 0.2, millis: 20}

// eachSeed gives a test a world that has been healthy for a while.
func eachSeed(t *testing.T, rate float64, pods []int, test func(w *world) error) {
	t.Helper()
	for seed := range uint64(seeds) {
		w := newWorld(seed, rate, pods...)
		w.run(time.Minute + time.Duration(seed%2)*tick)
		if err := test(w); err != nil {
			t.Fatalf("seed %d: %v\nEvents: %v", seed, err, w.events)
		}
	}
}

func (w *world) sicken(bad fate) error {
	w.fate = inZoneA(bad)
	if took := w.runUntil(55*time.Second, shifted); took > 55*time.Second {
		return fmt.Errorf("no shift after %v", took)
	}
	return nil
}

func (w *world) wantReasons(want string) error {
	if got := w.reasons(); got != want {
		return fmt.Errorf("got the Events %q, want %q", got, want)
	}
	return nil
}

func TestASickZoneIsLeftAndComesBackInSteps(t *testing.T) {
	for name, bad := range map[string]fate{
		"errors":                       failsAFifth,
		"errors that only callers see": {unanswered: 0.2, millis: 20},
		"latency":                      {millis: 100},
	} {
		t.Run(name, func(t *testing.T) {
			eachSeed(t, 300, []int{4, 4, 4}, func(w *world) error {
				if err := w.sicken(bad); err != nil {
					return err
				}
				if got := w.errorPercent(10 * time.Minute); got >= 0.5 || w.tracker.State().Shift.Percent != 3 {
					return fmt.Errorf("callers see %.2f%% errors, with %+v", got, w.tracker.State().Shift)
				}
				w.fate = healthy
				if took := w.runUntil(5*time.Minute, notShifted); took > 5*time.Minute {
					return fmt.Errorf("not back after %v", took)
				}
				w.run(10 * time.Minute)
				return w.wantReasons("ZoneSick ZoneRecovering ZoneRecovering ZoneRecovered")
			})
		})
	}
}

func TestAQuietServiceTakesMoreReadings(t *testing.T) {
	for _, bad := range []fate{failsAFifth, {unanswered: 0.2, millis: 20}, {millis: 100}} {
		eachSeed(t, 15, []int{4, 4, 4}, func(w *world) error {
			w.fate = inZoneA(bad)
			if took := w.runUntil(5*time.Minute, shifted); took > 5*time.Minute {
				return fmt.Errorf("no shift for %+v", bad)
			}
			return nil
		})
	}
}

func TestAQuietServiceComesBackInFiveMinutesToo(t *testing.T) {
	eachSeed(t, 20, []int{3, 3, 3}, func(w *world) error {
		if err := w.sicken(fate{errors: 0.4, millis: 20}); err != nil {
			return err
		}
		w.run(2 * time.Minute)
		w.fate = healthy
		if took := w.runUntil(5*time.Minute, notShifted); took > 5*time.Minute {
			return fmt.Errorf("not back after %v", took)
		}
		return nil
	})
}

func TestNoZoneIsLeftFor(t *testing.T) {
	fateIf := func(applies func(*world, *simulatedCaller, *simulatedPod) bool, bad fate) func(*world) {
		return func(w *world) {
			w.fate = func(caller *simulatedCaller, pod *simulatedPod) fate {
				if applies(w, caller, pod) {
					return bad
				}
				return healthy(caller, pod)
			}
		}
	}
	firstPod := func(w *world, _ *simulatedCaller, pod *simulatedPod) bool { return pod == w.pods[0] }
	rollout := func(bad fate, lasts time.Duration) func(*world) {
		return func(w *world) {
			fateIf(func(w *world, _ *simulatedCaller, pod *simulatedPod) bool {
				return pod.release == 2 && time.Duration(w.ticks-pod.born)*tick < lasts
			}, bad)(w)
			// The oldest pods are all in one zone, which is the worst order.
			for range w.pods {
				w.replaceOldest(2)
				w.run(15 * time.Second)
			}
		}
	}
	for name, fault := range map[string]func(*world){
		"a release that fails everywhere": fateIf(func(*world, *simulatedCaller, *simulatedPod) bool { return true }, fate{errors: 0.6, millis: 5}),
		"a rollout of such a release":     rollout(fate{errors: 0.6, millis: 5}, time.Hour),
		"a rollout of cold pods":          rollout(fate{errors: 0.1, millis: 200}, time.Minute),
		"one pod that fails":              fateIf(firstPod, fate{errors: 1, millis: 1}),
		"one pod that is slow":            fateIf(firstPod, fate{millis: 2000}),
		"one pod that calls do not reach": fateIf(firstPod, fate{unanswered: 1}),
		"one pod that loses some calls":   fateIf(firstPod, fate{unanswered: 0.4, millis: 20}),
		"one caller's bad requests": fateIf(func(w *world, caller *simulatedCaller, _ *simulatedPod) bool {
			return caller == w.callers[0]
		}, fate{errors: 0.5, millis: 20}),
		"two sick zones": fateIf(func(_ *world, _ *simulatedCaller, pod *simulatedPod) bool { return pod.zone < 2 }, failsAFifth),
		"a few calls a minute": func(w *world) {
			w.load, w.fate = 0.1/300, inZoneA(fate{errors: 0.5, millis: 200})
		},
		"a drain": func(w *world) {
			w.fate, w.edit = inZoneA(failsAFifth), func(r *Reading) { r.Drained = true }
		},
		"a declared rate that the others are at": func(w *world) {
			w.fate, w.edit = inZoneA(failsAFifth), func(r *Reading) { r.MaxRate = 200.0 / float64(len(w.pods)) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, pods := range [][]int{{2, 2, 2}, {4, 4, 4}} {
				eachSeed(t, 300, pods, func(w *world) error {
					fault(w)
					w.run(10 * time.Minute)
					if strings.Contains(w.reasons(), "ZoneSick") {
						return fmt.Errorf("with pods %v, a zone was left", pods)
					}
					return nil
				})
			}
		})
	}
}

func TestAZoneWithMostOfThePodsIsNotLeft(t *testing.T) {
	eachSeed(t, 300, []int{7, 3, 3}, func(w *world) error {
		w.fate = inZoneA(failsAFifth)
		w.run(5 * time.Minute)
		return w.wantReasons("")
	})
}

func TestAShiftStopsAtTheDeclaredRate(t *testing.T) {
	eachSeed(t, 300, []int{4, 4, 4}, func(w *world) error {
		// The other eight pods can take 256 of the 300, so the zone must keep 44 of its 100.
		w.edit = func(r *Reading) { r.MaxRate = 32 }
		if err := w.sicken(failsAFifth); err != nil {
			return err
		}
		for range 30 {
			w.run(10 * time.Second)
			if shift := w.tracker.State().Shift; shift == nil || shift.Percent < 40 || shift.Percent > 70 {
				return fmt.Errorf("got %+v", shift)
			}
		}
		return nil
	})
}

func TestAFaultThatFollowsTheTrafficIsPutBackForLongerEachTime(t *testing.T) {
	for name, bad := range map[string]fate{"errors": failsAFifth, "unanswered": {unanswered: 0.2, millis: 20}, "latency": {millis: 100}} {
		t.Run(name, func(t *testing.T) {
			eachSeed(t, 300, []int{4, 4, 4}, func(w *world) error {
				w.fate = func(caller *simulatedCaller, pod *simulatedPod) fate {
					if caller.zone == 0 {
						return bad
					}
					return healthy(caller, pod)
				}
				// Pauses of 10 and 20 minutes fit in, and one of 40 has begun.
				w.run(time.Hour)
				return w.wantReasons("ZoneSick ShiftUndone ZoneSick ShiftUndone ZoneSick ShiftUndone")
			})
		})
	}
}

func TestAZoneThatFailsOnlyUnderLoadIsTriedLessAndLessOften(t *testing.T) {
	eachSeed(t, 300, []int{4, 4, 4}, func(w *world) error {
		w.fate = func(caller *simulatedCaller, pod *simulatedPod) fate {
			if shift := w.tracker.State().Shift; pod.zone == 0 && (shift == nil || shift.Percent > 25) {
				return failsAFifth
			}
			return healthy(caller, pod)
		}
		got := w.errorPercent(time.Hour)
		if relapses := strings.Count(w.reasons(), "ZoneRelapsed"); got > 1 || relapses < 3 || relapses > 9 {
			return fmt.Errorf("callers saw %.2f%% errors, in %d relapses", got, relapses)
		}
		return nil
	})
}

func TestAShiftEnds(t *testing.T) {
	for name, edit := range map[string]func(*Reading){
		"without data": func(r *Reading) {
			for i, pod := range r.Pods {
				r.Pods[i] = Pod{Name: pod.Name, Locality: pod.Locality}
			}
			r.Callers = nil
		},
		"for a drain": func(r *Reading) { r.Drained = true },
	} {
		t.Run(name, func(t *testing.T) {
			eachSeed(t, 300, []int{4, 4, 4}, func(w *world) error {
				if err := w.sicken(failsAFifth); err != nil {
					return err
				}
				w.edit = edit
				w.run(30 * time.Second)
				if err := w.wantReasons("ZoneSick ShiftEnded"); err != nil {
					return err
				}
				w.run(5 * time.Minute)
				return w.wantReasons("ZoneSick ShiftEnded")
			})
		})
	}
}

func (w *world) eject(pods int) {
	w.fate = func(_ *simulatedCaller, pod *simulatedPod) fate {
		return fate{millis: 20, ejected: pod.name < w.pods[pods].name && pod != w.pods[9]}
	}
}

func TestEjectedPodsAreNoCapacity(t *testing.T) {
	eachSeed(t, 300, []int{10, 7, 10}, func(w *world) error {
		w.eject(9)
		if took := w.runUntil(55*time.Second, func(s State) bool { return len(s.NotServing) == 9 }); took > 55*time.Second {
			return fmt.Errorf("after %v: %+v", took, w.tracker.State())
		}
		w.eject(15)
		if took := w.runUntil(time.Minute, func(s State) bool { return s.Failover }); took > time.Minute {
			return fmt.Errorf("with over half ejected, after %v: %+v", took, w.tracker.State())
		}
		w.fate = healthy
		w.run(time.Minute)
		if state := w.tracker.State(); state.Acts() || strings.Contains(w.reasons(), "ZoneSick") {
			return fmt.Errorf("once they are back: %+v", state)
		}
		return nil
	})
}

func TestPodsStillCount(t *testing.T) {
	for name, edit := range map[string]func(*Reading){
		"under failover": func(r *Reading) { r.Weighted = false },
		"if Prometheus does not scrape them": func(r *Reading) {
			for i := range 9 {
				r.Pods[i].Reported = false
			}
		},
		"if routes send their version nothing": func(r *Reading) {
			for i := range 9 {
				r.Pods[i].Cohort = -1
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachSeed(t, 300, []int{10, 7, 10}, func(w *world) error {
				w.eject(9)
				w.edit = edit
				w.run(3 * time.Minute)
				return w.wantReasons("")
			})
		})
	}
}

func TestANewLeaderCarriesOnFromTheRule(t *testing.T) {
	for name, fault := range map[string]func(*world){
		"a shift":      func(w *world) { w.fate = inZoneA(failsAFifth) },
		"ejected pods": func(w *world) { w.eject(9) },
		"failover":     func(w *world) { w.eject(15) },
	} {
		t.Run(name, func(t *testing.T) {
			eachSeed(t, 600, []int{10, 7, 10}, func(w *world) error {
				fault(w)
				w.run(2 * time.Minute)
				before := w.tracker.State()
				w.tracker = NewTracker(DefaultConfig(), Parse(before.Annotation()))
				for range 30 {
					w.step()
					if diff := cmp.Diff(before, w.tracker.State()); diff != "" || !before.Acts() {
						return fmt.Errorf("from %+v: %s", before, diff)
					}
				}
				return nil
			})
		})
	}
}

func TestAnAnnotationThatCannotBeReadAsksForNothing(t *testing.T) {
	for _, text := range []string{
		"", "{", "null", `{"version":2,"failover":true}`, `{"version":1,"shift":{"percent":3,"cause":"errors"}}`,
		`{"version":1,"zone":"eu/a","shift":{"percent":0,"cause":"errors"}}`, `{"version":1,"zone":"eu/a","shift":{"percent":3,"cause":"\u001b"}}`,
	} {
		if state := Parse(text); state.Annotation() != "" {
			t.Errorf("%s gives %+v", text, state)
		}
	}
}

func TestDescribe(t *testing.T) {
	const stored = `{"version":1,"zone":"eu/a","shift":{"percent":3,"cause":"errors","since":"2030-01-01T00:00:00Z",` +
		`"sick":{"errorPercent":19.84,"millis":20},"others":{"errorPercent":0.1,"millis":20},"limit":{"errorPercent":3.4,"millis":50}},` +
		`"notServing":["a","b","c","d"]}`
	const want = "eu/a keeps 3% of its share since 2030-01-01T00:00:00Z: 19.8% of its calls failed, against 0.1% in the other zones. " +
		"Ready pods that do not count as capacity: a, b, c and 1 more."
	state := Parse(stored)
	if got := state.Describe(epoch); got != want || state.Annotation() != stored {
		t.Errorf("got %s\nand %s", got, state.Annotation())
	}
}

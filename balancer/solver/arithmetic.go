package solver

import (
	"math"
	"math/bits"
)

// none is the index of something that does not exist.
const none = -1

// mulDiv returns a*b/c without overflow in the product, and the largest int64 if it does not fit.
func mulDiv(a, b, c int64) int64 {
	high, low := bits.Mul64(uint64(a), uint64(b))
	if high >= uint64(c) {
		return math.MaxInt64
	}
	quotient, _ := bits.Div64(high, low, uint64(c))
	return int64(min(quotient, math.MaxInt64))
}

// claim is a bid for the next percent under D'Hondt's method: a weight over one more than the
// percents already won. The winners end up in proportion to their weights.
type claim struct {
	weight, won int64
}

func (c claim) beats(other claim) bool {
	high, low := bits.Mul64(uint64(c.weight), uint64(other.won+1))
	otherHigh, otherLow := bits.Mul64(uint64(other.weight), uint64(c.won+1))
	return high > otherHigh || high == otherHigh && low > otherLow
}

// apportion splits percents in proportion to weights, of which one at least must be above 0.
func apportion(percents int64, weights []int64) []int64 {
	won := make([]int64, len(weights))
	for range percents {
		best := 0
		for i, weight := range weights {
			if (claim{weight, won[i]}).beats(claim{weights[best], won[best]}) {
				best = i
			}
		}
		won[best]++
	}
	return won
}

// smallest looks for the first n from 0 on that is enough, by doubling and then halving. The last
// call of enough that returns true is for that n, so enough can keep what it built.
func smallest(enough func(n int64) bool) {
	tooFew, n := int64(-1), int64(0)
	for !enough(n) {
		tooFew, n = n, max(1, 2*n)
	}
	for n-tooFew > 1 {
		if middle := tooFew + (n-tooFew)/2; enough(middle) {
			n = middle
		} else {
			tooFew = middle
		}
	}
}

func sum(values []int64) int64 {
	var total int64
	for _, value := range values {
		total += value
	}
	return total
}

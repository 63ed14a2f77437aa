package demand

import "time"

// held keeps a source's last answer for a while after the source fails.
type held[T any] struct {
	answer T
	// failedAt is zero while the source answers.
	failedAt time.Time
}

func (h *held[T]) fail(now time.Time) {
	if h.failedAt.IsZero() {
		h.failedAt = now
	}
}

func (h *held[T]) expired(now time.Time, hold time.Duration) bool {
	return !h.failedAt.IsZero() && now.Sub(h.failedAt) >= hold
}

// Memory steadies one service's demand over time. Without it, a restart of the declared callers
// would move the weights to a worse source and back.
type Memory struct {
	// Hold is how long the declared callers' last count stands once none of them is ready.
	Hold     time.Duration
	declared held[Demand]
}

// Steady takes the latest answer of Of, and returns the one to act on.
func (m *Memory) Steady(latest Demand, now time.Time) Demand {
	if last := m.declared.answer; last.Source != "" && last.Source.isBetterThan(latest.Source) {
		m.declared.fail(now)
		if !m.declared.expired(now, m.Hold) {
			return last
		}
	}
	if latest.Source.Basis() == Declared {
		m.declared = held[Demand]{answer: latest}
	}
	return latest
}

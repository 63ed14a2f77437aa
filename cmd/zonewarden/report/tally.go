package report

const (
	secondsPerMonth = 730 * 3600
	bytesPerGiB     = 1 << 30
)

// tally adds up services' outcomes, each times a weight.
type tally struct {
	all                                float64
	today, balanced, placed, unblocked outcome
}

func (t *tally) add(a *analysis, weight float64) {
	t.all += weight
	t.today.merge(a.today, weight)
	t.balanced.merge(a.balanced, weight)
	t.placed.merge(a.placed, weight)
	t.unblocked.merge(a.unblocked, weight)
}

func (o *outcome) merge(other outcome, weight float64) {
	if o.flows == nil {
		o.flows = map[zonePair]float64{}
	}
	for pair, amount := range other.flows {
		o.flows[pair] += amount * weight
	}
	o.located += other.located * weight
	o.crossZone += other.crossZone * weight
	o.hottest = max(o.hottest, other.hottest)
}

// figures takes the bytes a second of all that was added, or 0 if they are unknown.
func (t *tally) figures(bytes, pricePerGiB float64) Figures {
	figures := Figures{
		CrossZonePercent:          t.today.crossZonePercent(),
		BalancedCrossZonePercent:  t.balanced.crossZonePercent(),
		PlacedCrossZonePercent:    t.placed.crossZonePercent(),
		UnblockedCrossZonePercent: t.unblocked.crossZonePercent(),
		HottestLoad:               rounded(t.today.hottest),
		BalancedHottestLoad:       rounded(t.balanced.hottest),
	}
	if bytes == 0 || t.today.located == 0 {
		return figures
	}
	gib := monthlyGiB(bytes)
	cost := func(amount float64) float64 { return rounded(amount / t.all * gib * pricePerGiB) }
	figures.Bill = &Bill{
		MonthlyGiB:             rounded(gib),
		MonthlyCrossZoneGiB:    rounded(t.today.crossZone / t.all * gib),
		MonthlyCost:            cost(t.today.crossZone),
		MonthlySaving:          cost(t.today.crossZone - t.balanced.crossZone),
		MonthlyPlacementSaving: cost(t.balanced.crossZone - t.placed.crossZone),
		MonthlyBlockedSaving:   cost(t.placed.crossZone - t.unblocked.crossZone),
	}
	return figures
}

func (o *outcome) crossZonePercent() *float64 {
	if o.located == 0 {
		return nil
	}
	return new(rounded(100 * o.crossZone / o.located))
}

func monthlyGiB(bytesPerSecond float64) float64 {
	return bytesPerSecond * secondsPerMonth / bytesPerGiB
}

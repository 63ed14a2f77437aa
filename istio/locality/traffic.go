package locality

import "slices"

// Traffic is where a set of callers' demand ends up. Its fractions are of all demand.
type Traffic struct {
	// Shares holds, for each caller, the part of its traffic that each group receives.
	Shares [][]float64
	// Received is the fraction that each group receives.
	Received []float64
	// Loads is, for each group, a ready endpoint's load over the mean, weights allowed for.
	Loads []float64
	// Local stays in its caller's zone, CrossZone leaves it, and Failed finds no endpoint.
	Local, CrossZone, Failed float64
	// Hottest is the largest of Loads.
	Hottest float64
}

// Traffic routes every caller's demand to the endpoints.
func (r *Routing) Traffic(callers []Caller, endpoints []Endpoints) Traffic {
	// One allocation holds every row of figures.
	figures := make([]float64, (len(callers)+2)*len(endpoints))
	row := func(i int) []float64 { return slices.Clip(figures[i*len(endpoints) : (i+1)*len(endpoints)]) }
	traffic := Traffic{
		Shares:   make([][]float64, len(callers)),
		Received: row(len(callers)),
		Loads:    row(len(callers) + 1),
	}
	var work workspace
	demand := 0.0
	for i := range callers {
		demand += callers[i].Demand
	}
	for i := range callers {
		traffic.Shares[i] = row(i)
		r.shareAll(&callers[i], endpoints, &work, traffic.Shares[i])
		if callers[i].Demand > 0 {
			traffic.add(callers[i].Locality, callers[i].Demand/demand, traffic.Shares[i], endpoints)
		}
	}
	var capacity int64
	for i := range endpoints {
		capacity += endpoints[i].Capacity()
	}
	for i, received := range traffic.Received {
		if received > 0 {
			share := received / (traffic.Local + traffic.CrossZone)
			traffic.Loads[i] = share * float64(capacity) / float64(endpoints[i].Capacity())
			traffic.Hottest = max(traffic.Hottest, traffic.Loads[i])
		}
	}
	return traffic
}

func (t *Traffic) add(from Locality, demand float64, shares []float64, endpoints []Endpoints) {
	served := 0.0
	for i, share := range shares {
		if share == 0 {
			continue
		}
		served += share
		t.Received[i] += demand * share
		if endpoints[i].Locality.WholeZone() == from.WholeZone() {
			t.Local += demand * share
		} else {
			t.CrossZone += demand * share
		}
	}
	const rounding = 1e-9
	if served < 1-rounding {
		t.Failed += demand * (1 - served)
	}
}

// Steps estimates the comparisons that Traffic takes, for those who must bound their work.
func (r *Routing) Steps(callers, groups int) int {
	const perGroup = 8
	keys, widest := 0, 0
	for _, row := range r.Setting.Distribute {
		keys += 1 + len(row.To)
		widest = max(widest, len(row.To))
	}
	if r.ByPod() {
		// Most nodes cost one look at their own pods. This allows for a tenth being routed in full.
		callers = 2*callers + groups/10
	}
	return callers*(keys+groups*(perGroup+widest+len(r.Setting.Priority)+len(r.Setting.Failover))) + keys*groups
}

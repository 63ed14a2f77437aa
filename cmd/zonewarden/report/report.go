// Package report shows what crosses zones in a cluster, what that costs, what Zonewarden would
// save, and what fails with a zone. It only reads.
package report

// Report is what the command prints. Its JSON is a contract with users' scripts.
type Report struct {
	// Namespace is set if the report covers only that one.
	Namespace string `json:"namespace,omitempty"`
	// Window is the time over which bytes were measured. It is empty without Prometheus.
	Window      string  `json:"window,omitempty"`
	PricePerGiB float64 `json:"pricePerGiB"`
	// Installed is set if Zonewarden is seen to be installed.
	Installed bool   `json:"installed"`
	Totals    Totals `json:"totals"`
	// Services has the largest saving first.
	Services []Service `json:"services"`
	Zones    []Zone    `json:"zones"`
	Flows    []Flow    `json:"flows"`
	// Notes say where this report's figures fall short.
	Notes []string `json:"notes"`
	Basis Basis    `json:"basis"`
}

// Figures are those of one service, or of all.
type Figures struct {
	// The percents are of the traffic between known zones, and nil if there is none: today, with
	// the balance label, then with pods placed where the callers are, then with blocked rules mended.
	CrossZonePercent          *float64 `json:"crossZonePercent"`
	BalancedCrossZonePercent  *float64 `json:"balancedCrossZonePercent"`
	PlacedCrossZonePercent    *float64 `json:"placedCrossZonePercent"`
	UnblockedCrossZonePercent *float64 `json:"unblockedCrossZonePercent"`
	// The loads are the busiest pod's, over its service's mean.
	HottestLoad         float64 `json:"hottestLoad"`
	BalancedHottestLoad float64 `json:"balancedHottestLoad"`
	// Bill is nil where no bytes were measured, so that unknown never reads as free.
	*Bill
}

// Bill is a month of traffic, in both directions.
type Bill struct {
	MonthlyGiB          float64 `json:"monthlyGiB"`
	MonthlyCrossZoneGiB float64 `json:"monthlyCrossZoneGiB"`
	MonthlyCost         float64 `json:"monthlyCost"`
	// MonthlySaving is what the label saves. It is negative where the balancer would send more
	// across zones to relieve a pod.
	MonthlySaving float64 `json:"monthlySaving"`
	// MonthlyPlacementSaving comes on top of MonthlySaving.
	MonthlyPlacementSaving float64 `json:"monthlyPlacementSaving"`
	// MonthlyBlockedSaving is what the label would save once the rule is mended.
	MonthlyBlockedSaving float64 `json:"monthlyBlockedSaving"`
}

// Totals weigh each service by its bytes, or without Prometheus by its ready pods.
type Totals struct {
	Services int `json:"services"`
	Figures
}

// Service is one host.
type Service struct {
	Host string `json:"host"`
	// Kind, Namespace and Name are those of the Service or ServiceEntry.
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Rule is the user's DestinationRule that the label would balance, if there is one.
	Rule string `json:"rule,omitempty"`
	// Demand is the source of the callers' zones. DemandBasis is measured, declared or guess.
	Demand      string `json:"demand"`
	DemandBasis string `json:"demandBasis"`
	// ReadyPods counts by zone.
	ReadyPods map[string]int64 `json:"readyPods"`
	Figures
	// FailedPercent is the part of the calls that finds no endpoint today.
	FailedPercent float64 `json:"failedPercent"`
	// FailsWithout lists the zones whose loss fails calls that succeed today.
	FailsWithout []string `json:"failsWithout"`
	// Drained lists the zones that the balancer keeps the service's traffic out of.
	Drained []string `json:"drained,omitempty"`
	Next    Step     `json:"nextStep"`
	Notes   []string `json:"notes,omitempty"`
}

// Action is a kind of next step.
type Action string

// The actions.
const (
	Label     Action = "label"
	Fix       Action = "fix"
	Place     Action = "place"
	Configure Action = "configure"
	None      Action = "none"
)

// Step is what to do about a service, or why there is nothing to do.
type Step struct {
	Action Action `json:"action"`
	// Reason is one word for scripts. Where the balancer is blocked, it is that of its Event.
	Reason string `json:"reason"`
	// Summary fits a table's cell, and Detail is in sentences.
	Summary string `json:"summary"`
	Detail  string `json:"detail"`
}

// Zone is what the loss of one zone's pods would do.
type Zone struct {
	Zone string `json:"zone"`
	// DrainedServices counts the services whose traffic the balancer keeps out of the zone.
	DrainedServices int        `json:"drainedServices"`
	Failures        []Failure  `json:"failures"`
	Overloads       []Overload `json:"overloads"`
}

// Failure is a service that would fail calls.
type Failure struct {
	Host string `json:"host"`
	// FailedPercent is that of the subset and port that fares worst.
	FailedPercent float64 `json:"failedPercent"`
	Reason        string  `json:"reason"`
}

// Overload is a service that would answer every call, with a pod at twice today's mean or more.
type Overload struct {
	Host string  `json:"host"`
	Load float64 `json:"load"`
}

// Flow is the part of all traffic that one zone's callers send to one zone's pods.
type Flow struct {
	From            string  `json:"from"`
	To              string  `json:"to"`
	Percent         float64 `json:"percent"`
	BalancedPercent float64 `json:"balancedPercent"`
}

// Basis says what the figures rest on.
type Basis struct {
	Measured string `json:"measured"`
	Modelled string `json:"modelled"`
	Unseen   string `json:"unseen"`
}

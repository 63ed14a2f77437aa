package explain

import "github.com/zonewarden/zonewarden/istio/locality"

// Bypassed is the mode of a service whose endpoint no locality setting picks.
const Bypassed locality.Mode = "none"

// Answer is what explain prints. Its JSON is a contract with users' scripts.
type Answer struct {
	Host    string  `json:"host"`
	Service Service `json:"service"`
	Caller  Caller  `json:"caller"`
	locality.Scope
	// Rules are those that Istio merges for this caller, in its order, from Level.
	Rules []string `json:"rules"`
	Level string   `json:"level,omitempty"`
	// PassedOver are the other rules that match the host.
	PassedOver []PassedOver `json:"passedOver,omitempty"`

	Mode   locality.Mode   `json:"mode"`
	Source locality.Source `json:"source"`
	// Setting is the path of the winning field, if a rule has it.
	Setting string `json:"setting,omitempty"`
	Reason  string `json:"reason"`
	// Distribute holds the weights in force, or those that the balancer would write.
	Distribute []locality.Row `json:"distribute,omitempty"`
	Balanced   bool           `json:"balanced,omitempty"`
	// Blocked is the reason of the balancer's Event, if the rule cannot be balanced as it stands.
	Blocked string   `json:"blocked,omitempty"`
	Failed  []string `json:"failed,omitempty"`

	// Health says what the balancer has done about pods or a zone that are Ready but failing.
	Health string `json:"health,omitempty"`
	// Drained lists the zones that the balancer keeps this traffic out of.
	Drained []string `json:"drained,omitempty"`

	Demand Demand `json:"demand,omitzero"`
	From   []Row  `json:"from"`
	Zones  []Zone `json:"zones"`
	// Versions is set where the pods have several values of the label "version".
	Versions map[string]float64 `json:"versions,omitempty"`

	// These are of all demand. The first two are nil if no zone is known.
	LocalPercent     *float64 `json:"localPercent"`
	CrossZonePercent *float64 `json:"crossZonePercent"`
	// FailedPercent is the largest of Failing, where that is worse than this subset and port.
	FailedPercent float64 `json:"failedPercent"`
	HottestLoad   float64 `json:"hottestLoad"`
	// Failing lists the other subsets and ports whose calls fail once the pods of Failed are gone.
	Failing []Failing `json:"failing,omitempty"`

	Notes []string `json:"notes,omitempty"`

	// OwnFailedPercent is that of this subset and port alone.
	OwnFailedPercent float64 `json:"-"`
}

// Service names the object behind the host.
type Service struct {
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	Resolution string `json:"resolution"`
}

// Caller is whose traffic is explained.
type Caller struct {
	Namespace string            `json:"namespace"`
	Labels    map[string]string `json:"labels,omitempty"`
	// Ambient is set for a caller that has no sidecar, and goes through ztunnel.
	Ambient bool `json:"ambient,omitempty"`
}

// Failing is a subset and port whose calls fail.
type Failing struct {
	locality.Scope
	FailedPercent float64 `json:"failedPercent"`
}

// PassedOver is a rule that matches the host and does not apply.
type PassedOver struct {
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
}

// Demand says how much each locality is taken to send.
type Demand struct {
	Source string `json:"source"`
	// Basis is measured, declared or guess.
	Basis       string `json:"basis"`
	Description string `json:"description"`
}

// Row is where one locality's traffic goes.
type Row struct {
	Locality      string  `json:"locality"`
	DemandPercent float64 `json:"demandPercent"`
	// To holds percents of this row's traffic, and no zeros.
	To map[string]float64 `json:"to"`
	// Fails is set when the row's calls find no endpoint.
	Fails bool `json:"fails"`
}

// Zone is one locality's pods and what they receive.
type Zone struct {
	Locality string `json:"locality"`
	Ready    int64  `json:"ready"`
	Unready  int64  `json:"unready"`
	// TrafficPercent is of all demand. PodPercent and Load are those of the busiest pod here.
	TrafficPercent float64 `json:"trafficPercent"`
	PodPercent     float64 `json:"podPercent"`
	Load           float64 `json:"load"`
}

package locality

const defaultMinClusterSize = 6

// preferOwnZone applies Envoy's zone-aware routing to the first tier. A zone keeps as much as
// its share of endpoints covers of its share of callers, and spills the rest to zones with
// room. Where Envoy would not route by zone, the shares stay as they are.
func preferOwnZone(caller *Caller, tier []pool, minClusterSize *int64) {
	minimum := float64(defaultMinClusterSize)
	if minClusterSize != nil {
		minimum = float64(*minClusterSize)
	}
	var ready, peers, ownReady float64
	for i := range tier {
		ready += tier[i].ready
		if tier[i].locality == caller.Locality {
			ownReady = tier[i].ready
		}
	}
	// istiod tells a proxy only about the peers in its region.
	for at, count := range caller.Peers {
		if at.Region == caller.Locality.Region {
			peers += count
		}
	}
	ownPeers := caller.Peers[caller.Locality]
	if ready < minimum || ownPeers == 0 {
		return
	}
	kept := min(1, (ownReady/ready)/(ownPeers/peers))
	room := 0.0
	for i := range tier {
		tier[i].share = max(0, tier[i].ready/ready-caller.Peers[tier[i].locality]/peers)
		room += tier[i].share
	}
	for i := range tier {
		if tier[i].locality == caller.Locality {
			tier[i].share = kept
		} else if room > 0 {
			tier[i].share *= (1 - kept) / room
		}
	}
}

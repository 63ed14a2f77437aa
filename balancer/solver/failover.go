package solver

import "github.com/zonewarden/zonewarden/istio/locality"

// failover is what Istio does with no weights.
func (s *service) failover() *outcome {
	o := s.newOutcome()
	istio := locality.Routing{Mode: locality.Failover}
	var endpoints []locality.Endpoints
	for from, z := range s.zones {
		load := z.unit * whole
		// Only a zone with no endpoint fails over, so most services never need the model.
		if z.capacity > 0 || load == 0 {
			o.send(s, from, from, load)
			continue
		}
		if endpoints == nil {
			endpoints = s.endpoints()
		}
		for to, share := range istio.Shares(&locality.Caller{Locality: z.locality}, endpoints) {
			o.send(s, from, to, int64(share*float64(load)))
		}
	}
	for _, r := range s.regions {
		copy(o.limits[r.first:], s.limitsIn(r, sum(o.loads[r.first:r.end])))
	}
	return o
}

func (s *service) endpoints() []locality.Endpoints {
	endpoints := make([]locality.Endpoints, len(s.zones))
	for i, z := range s.zones {
		endpoints[i] = locality.Endpoints{Locality: z.locality, Ready: z.capacity}
	}
	return endpoints
}

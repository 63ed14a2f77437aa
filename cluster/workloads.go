package cluster

import (
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/zonewarden/zonewarden/internal/jsonread"
	"github.com/zonewarden/zonewarden/istio/destinationrule"
	"github.com/zonewarden/zonewarden/istio/locality"
)

func (v *View) putWorkload(key Key, object []byte) error {
	var in jsonread.Reader
	whole := gjson.ParseBytes(object)
	workload := readWorkload(&in, whole.Get("spec"), in.StringMap(whole.Get("metadata.labels")))
	if err := in.Err(); err != nil {
		return err
	}
	checked := whole.Get("metadata.annotations." + gjson.Escape("proxy.istio.io/health-checks-enabled")).Exists()
	if checked && whole.Get(`status.conditions.#(type=="Healthy").status`).Str != "True" {
		workload.Ready, workload.Unready = 0, 1
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.setWorkload(key, &workload)
	return nil
}

func (v *View) setWorkload(key Key, next *locality.Endpoints) {
	ns := v.in(key.Namespace)
	if previous := ns.workloads[key.Name]; previous != nil {
		delete(ns.workloads, key.Name)
		v.countWorkload(ns, previous, -1)
	}
	if next != nil {
		ns.workloads[key.Name] = next
		v.countWorkload(ns, next, 1)
	}
}

// countWorkload expires what selects the workload. A Kubernetes Service does so too.
func (v *View) countWorkload(ns *namespace, workload *locality.Endpoints, sign int) {
	adjust(ns.declared, workload.Locality, sign)
	v.expireSelectingEntries(ns, workload.Labels)
	for _, s := range ns.services {
		if len(s.selector) > 0 && locality.Selects(s.selector, workload.Labels) {
			v.expireService(s)
		}
	}
}

// selectWorkloads leaves out unhealthy ones, which istiod withholds from proxies.
func (v *View) selectWorkloads(ns *namespace, selector map[string]string) []locality.Endpoints {
	var selected []locality.Endpoints
	for _, name := range slices.Sorted(maps.Keys(ns.workloads)) {
		workload := ns.workloads[name]
		isRead := inRevision(workload.Labels[destinationrule.RevisionLabel], v.revision())
		if isRead && workload.Ready > 0 && locality.Selects(selector, workload.Labels) {
			selected = append(selected, *workload)
		}
	}
	return selected
}

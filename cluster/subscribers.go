package cluster

// AnyHost is what subscribers are told for a change that may touch every host.
const AnyHost = ""

type subscriber struct {
	changed func(host string)
}

// Subscribe has changed called with each host whose endpoints or rules change, until cancel is called.
// It runs under the view's lock, so it must be quick and must not call the view.
func (v *View) Subscribe(changed func(host string)) (cancel func()) {
	added := &subscriber{changed}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.subscribers[added] = true
	return func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		delete(v.subscribers, added)
	}
}

func (v *View) notify(host string) {
	for each := range v.subscribers {
		each.changed(host)
	}
}

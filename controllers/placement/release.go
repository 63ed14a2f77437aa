package placement

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/policies/spread"
)

const (
	podsPerPage    = 500
	releaseWorkers = 16
)

// Release takes our deletion cost off every pod, and returns how many it changed. It goes on past a
// pod that it cannot change, and returns the first such error. Pause placement first.
func Release(ctx context.Context, api typedcorev1.PodsGetter) (released int, err error) {
	// All are listed before any is written, as a listing expires after some minutes.
	costs, err := ourCosts(ctx, api)
	if err != nil {
		return 0, err
	}
	var changed atomic.Int64
	var writers errgroup.Group
	writers.SetLimit(releaseWorkers)
	for key, cost := range costs {
		writers.Go(func() error {
			pod := cluster.Replica{Name: key.Name, Cost: cost, CostBy: cluster.OurCost}
			err := setCost(ctx, api.Pods(key.Namespace), spread.Change{Pod: pod})
			if err == nil {
				changed.Add(1)
			} else if !errors.Is(err, errSuperseded) {
				return fmt.Errorf("pod %v: %w", key, err)
			}
			return nil
		})
	}
	err = writers.Wait()
	return int(changed.Load()), err
}

func ourCosts(ctx context.Context, api typedcorev1.PodsGetter) (map[cluster.Key]int32, error) {
	costs := map[cluster.Key]int32{}
	options := metav1.ListOptions{Limit: podsPerPage}
	for more := true; more; more = options.Continue != "" {
		page, err := api.Pods("").List(ctx, options)
		if err != nil {
			return nil, fmt.Errorf("listing pods: %w", err)
		}
		for i := range page.Items {
			pod := &page.Items[i]
			if cost, writer := cluster.CostOf(pod); writer == cluster.OurCost {
				costs[cluster.Key{Namespace: pod.Namespace, Name: pod.Name}] = cost
			}
		}
		options.Continue = page.Continue
	}
	return costs, nil
}

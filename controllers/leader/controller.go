package leader

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// RunController runs a controller for one term of leadership. watch fills its queue with hosts.
// A controller cannot start twice, so each term has a new one under the same name.
func RunController(
	ctx context.Context, name string, options controller.TypedOptions[string], watch source.TypedFunc[string],
) {
	options.SkipNameValidation = new(true)
	options.Logger = log.FromContext(ctx)
	term, err := controller.NewTypedUnmanaged(name, options)
	if err == nil {
		err = errors.Join(term.Watch(watch), term.Start(ctx))
	}
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "A controller has stopped", "controller", name)
	}
}

package drain

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	admissionclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	"k8s.io/client-go/util/retry"

	"github.com/zonewarden/zonewarden/cluster"
	"github.com/zonewarden/zonewarden/internal/keys"
)

// store keeps the cluster's drains in an annotation of Zonewarden's MutatingWebhookConfiguration.
type store struct {
	api admissionclient.MutatingWebhookConfigurationInterface
}

// drainPatch is a merge patch. Its resourceVersion keeps one drain from dropping another made meanwhile.
type drainPatch struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
		// A nil value removes the annotation.
		Annotations map[string]*string `json:"annotations"`
	} `json:"metadata"`
}

func (s store) change(ctx context.Context, edit func([]zone) ([]zone, error)) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		object, err := s.api.Get(ctx, keys.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return errors.New("this cluster has no Zonewarden installed, so nothing would write the weights")
		} else if err != nil {
			return err
		}
		drains, err := edit(cluster.InstallationOf(object).Drains)
		if err != nil {
			return err
		}
		var patch drainPatch
		patch.Metadata.ResourceVersion = object.ResourceVersion
		patch.Metadata.Annotations = map[string]*string{keys.Drain: nil}
		if len(drains) > 0 {
			patch.Metadata.Annotations[keys.Drain] = new(join(drains))
		}
		body, err := json.Marshal(patch)
		if err != nil {
			return err
		}
		_, err = s.api.Patch(ctx, keys.Name, types.MergePatchType, body, metav1.PatchOptions{FieldManager: keys.Name})
		return err
	})
}

func (s store) readInto(ctx context.Context, view *cluster.View) error {
	object, err := s.api.Get(ctx, keys.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	return view.Put(cluster.Key{Name: keys.Name}, object)
}

func join(zones []zone) string {
	names := make([]string, len(zones))
	for i, each := range zones {
		names[i] = string(each)
	}
	return strings.Join(names, ", ")
}

package addon

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	inventoryName    = "slipway-addons"
	inventoryKey     = "inventory.json"
	inventoryVersion = 1
	inventoryTitle   = "the add-on inventory, ConfigMap " + metav1.NamespaceSystem + "/" + inventoryName
)

// ref names an object whatever its API version, with the namespace as its manifest has it.
type ref struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func refOf(object *unstructured.Unstructured) ref {
	return ref{Group: object.GroupVersionKind().Group, Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

func (r ref) groupKind() schema.GroupKind { return schema.GroupKind{Group: r.Group, Kind: r.Kind} }

func (r ref) String() string { return r.Kind + " " + path.Join(r.Namespace, r.Name) }

// scoped returns the ref as the API server understands it.
func (r ref) scoped(namespaced bool) ref {
	if namespaced {
		r.Namespace = cmp.Or(r.Namespace, metav1.NamespaceDefault)
	} else {
		r.Namespace = ""
	}
	return r
}

// record is what is known of one add-on.
type record struct {
	// Applied is the hash of the content that was last applied in full. It is
	// empty while other content is being applied.
	Applied string `json:"applied,omitempty"`
	// Objects are all that may exist.
	Objects []ref `json:"objects"`
}

type inventory struct {
	Version int               `json:"version"`
	Addons  map[string]record `json:"addons"`

	stored *corev1.ConfigMap
}

func loadInventory(ctx context.Context, c client.Client) (*inventory, error) {
	inv := &inventory{Version: inventoryVersion, stored: &corev1.ConfigMap{ObjectMeta: systemMeta(inventoryName)}}
	if err := c.Get(ctx, client.ObjectKeyFromObject(inv.stored), inv.stored); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading %s: %w", inventoryTitle, err)
	}
	if text, ok := inv.stored.Data[inventoryKey]; ok {
		err := json.Unmarshal([]byte(text), inv)
		if inv.Version > inventoryVersion {
			return nil, permanentError{fmt.Errorf("%s, has version %d and this Slipway reads up to %d; use a newer Slipway", inventoryTitle, inv.Version, inventoryVersion)}
		}
		if err != nil {
			return nil, permanentError{fmt.Errorf("%s, is damaged (%w); delete it to have every add-on applied again", inventoryTitle, err)}
		}
	}
	if inv.Addons == nil {
		inv.Addons = map[string]record{}
	}
	return inv, nil
}

// save writes the inventory if it has changed. It fails if another writer came between.
func (inv *inventory) save(ctx context.Context, c client.Client) error {
	text, err := json.Marshal(inv)
	if err != nil {
		return err
	}
	if string(text) == inv.stored.Data[inventoryKey] {
		return nil
	}
	inv.stored.Data = map[string]string{inventoryKey: string(text)}
	if inv.stored.ResourceVersion == "" {
		err = c.Create(ctx, inv.stored)
	} else {
		err = c.Update(ctx, inv.stored)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", inventoryTitle, err)
	}
	return nil
}

package addon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// prune deletes the recorded objects that no set holds, and takes them out of
// the inventory. What it cannot delete stays recorded.
func prune(ctx context.Context, c client.Client, inv *inventory, sets []Set) error {
	var wanted []ref
	wantedBy := map[string][]ref{}
	for _, set := range sets {
		wantedBy[set.Name] = withRefs(nil, set.Objects)
		wanted = append(wanted, wantedBy[set.Name]...)
	}

	var errs []error
	for _, name := range slices.Sorted(maps.Keys(inv.Addons)) {
		known := inv.Addons[name]
		own, stillWanted := wantedBy[name]
		if stillWanted && known.Applied == "" {
			continue // The old objects serve until all the new ones are in.
		}
		for stage := stages - 1; stage >= 0; stage-- {
			known.Objects = slices.DeleteFunc(known.Objects, func(r ref) bool {
				if stageOf(r.groupKind()) != stage || slices.Contains(own, r) {
					return false
				}
				done, err := release(ctx, c, r, wanted)
				if err != nil {
					errs = append(errs, fmt.Errorf("add-on %s: deleting %s: %w", name, r, err))
				}
				return done && err == nil
			})
		}
		inv.Addons[name] = known
		if !stillWanted && len(known.Objects) == 0 {
			delete(inv.Addons, name)
		}
	}
	return errors.Join(errs...)
}

// release deletes an object that left its add-on, unless it must stay. It
// reports whether the add-on's record can forget the object.
func release(ctx context.Context, c client.Client, r ref, wanted []ref) (bool, error) {
	mapping, err := c.RESTMapper().RESTMapping(r.groupKind())
	if meta.IsNoMatchError(err) {
		return true, nil // It went with its CustomResourceDefinition.
	}
	if err != nil {
		return false, err
	}
	namespaced := mapping.Scope.Name() == meta.RESTScopeNameNamespace
	r = r.scoped(namespaced)
	moved := slices.ContainsFunc(wanted, func(w ref) bool { return w.scoped(namespaced) == r })
	if moved || isBuiltinNamespace(r) {
		return true, nil
	}

	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(mapping.GroupVersionKind)
	if err := c.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: r.Name}, live); err != nil {
		return true, client.IgnoreNotFound(err)
	}
	// Objects are recorded before they are applied, so this one may be someone else's.
	if live.GetAnnotations()[ownerAnnotation] == "" {
		return true, nil
	}
	if slices.ContainsFunc(wanted, func(w ref) bool { return holds(live, w) }) {
		return false, nil
	}
	err = c.Delete(ctx, live, client.Preconditions{UID: new(live.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground))
	return true, client.IgnoreNotFound(err)
}

func isBuiltinNamespace(r ref) bool {
	builtin := []string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic, corev1.NamespaceNodeLease}
	return r.groupKind() == namespaceKind && slices.Contains(builtin, r.Name)
}

// holds reports whether deleting container would take the object with it.
func holds(container *unstructured.Unstructured, object ref) bool {
	switch refOf(container).groupKind() {
	case namespaceKind:
		return object.Namespace == container.GetName()
	case crdKind:
		group, _, _ := unstructured.NestedString(container.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(container.Object, "spec", "names", "kind")
		return object.Group == group && object.Kind == kind
	default:
		return false
	}
}

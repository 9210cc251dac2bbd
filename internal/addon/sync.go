package addon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	fieldManager      = "slipway-addons"
	concurrentApplies = 16
	// ownerAnnotation names the add-on that applied an object. Only an object that has it is ever deleted.
	ownerAnnotation = "slipway.dev/addon"
)

// Sync makes a cluster hold the sets, and deletes what earlier calls applied
// and no set has any more. So sets must be all of the cluster's add-ons, and c
// must read from the API server and not from a cache.
//
// Sync carries on past an object that it cannot apply and reports each; call it
// again until it returns nil. A set that has been applied in full is left alone
// until its content changes. Of two objects with one name, the later wins.
func Sync(ctx context.Context, c client.Client, sets []Set) error {
	sets, err := withoutOverridden(sets)
	if err != nil {
		return err
	}
	inv, err := loadInventory(ctx, c)
	if err != nil {
		return err
	}

	var changed []Set
	hashes := map[string]string{}
	for _, set := range sets {
		content, err := json.Marshal(set.Objects)
		if err != nil {
			return fmt.Errorf("add-on %s: %w", set.Name, err)
		}
		hashes[set.Name] = digest(content)
		if known := inv.Addons[set.Name]; known.Applied != hashes[set.Name] {
			inv.Addons[set.Name] = record{Objects: withRefs(known.Objects, set.Objects)}
			changed = append(changed, set)
		}
	}
	// Record first, so that a kill leaves no object that the inventory lacks.
	if err := inv.save(ctx, c); err != nil {
		return err
	}

	var errs []error
	failures := applySets(ctx, c, changed)
	if err := ctx.Err(); err != nil {
		return err
	}
	for _, set := range changed {
		errs = append(errs, failures[set.Name]...)
		if len(failures[set.Name]) == 0 {
			inv.Addons[set.Name] = record{Applied: hashes[set.Name], Objects: inv.Addons[set.Name].Objects}
		}
	}
	return errors.Join(append(errs, prune(ctx, c, inv, sets), inv.save(ctx, c))...)
}

// withoutOverridden leaves each object only where it is named last.
func withoutOverridden(sets []Set) ([]Set, error) {
	result := make([]Set, len(sets))
	names, seen := map[string]bool{}, map[ref]bool{}
	for i, set := range slices.Backward(sets) {
		if names[set.Name] {
			return nil, permanentError{fmt.Errorf("two add-ons are named %s; rename one", set.Name)}
		}
		names[set.Name] = true
		result[i] = Set{Name: set.Name, Confidential: set.Confidential}
		for _, object := range slices.Backward(set.Objects) {
			if key := refOf(object).scoped(true); !seen[key] {
				seen[key] = true
				result[i].Objects = append(result[i].Objects, object)
			}
		}
		slices.Reverse(result[i].Objects)
	}
	return result, nil
}

func withRefs(refs []ref, objects []*unstructured.Unstructured) []ref {
	for _, object := range objects {
		if r := refOf(object); !slices.Contains(refs, r) {
			refs = append(refs, r)
		}
	}
	return refs
}

var (
	namespaceKind = schema.GroupKind{Kind: "Namespace"}
	crdKind       = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	secretKind    = schema.GroupKind{Kind: "Secret"}
)

// Objects are applied stage by stage, and deleted in the opposite order.
const (
	stageContainers = iota // what other objects live in
	stageSettings          // accounts, permissions and configuration, which pods need as they start
	stageWorkloads
	stageAdmission // last, as a webhook that is not up yet blocks other objects
	stages
)

func stageOf(kind schema.GroupKind) int {
	switch {
	case kind == namespaceKind, kind == crdKind:
		return stageContainers
	case kind.Group == "apps", kind.Group == "batch", kind == schema.GroupKind{Kind: "Pod"}:
		return stageWorkloads
	case kind.Group == "admissionregistration.k8s.io":
		return stageAdmission
	default:
		return stageSettings
	}
}

// applySets returns the failures by add-on.
func applySets(ctx context.Context, c client.Client, sets []Set) map[string][]error {
	type job struct {
		set    Set
		object *unstructured.Unstructured
		err    error
	}
	var byStage [stages][]job
	for _, set := range sets {
		for _, object := range set.Objects {
			stage := stageOf(refOf(object).groupKind())
			byStage[stage] = append(byStage[stage], job{set: set, object: object})
		}
	}
	failures := map[string][]error{}
	for _, jobs := range byStage {
		workqueue.ParallelizeUntil(ctx, concurrentApplies, len(jobs), func(i int) {
			jobs[i].err = apply(ctx, c, jobs[i].set.Name, jobs[i].object)
		})
		for _, job := range jobs {
			if job.err != nil {
				r := refOf(job.object)
				why := explain(job.err, job.set.Confidential || r.groupKind() == secretKind)
				failures[job.set.Name] = append(failures[job.set.Name], fmt.Errorf("add-on %s: %s: %w", job.set.Name, r, why))
			}
		}
	}
	return failures
}

func apply(ctx context.Context, c client.Client, addon string, object *unstructured.Unstructured) error {
	namespaced, err := c.IsObjectNamespaced(object)
	if err != nil {
		return err
	}
	object = object.DeepCopy()
	object.SetNamespace(refOf(object).scoped(namespaced).Namespace)
	if err := unstructured.SetNestedField(object.Object, addon, "metadata", "annotations", ownerAnnotation); err != nil {
		return permanentError{errors.New("metadata.annotations must be a map")}
	}
	if err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner(fieldManager), client.ForceOwnership); err != nil {
		return unlessTooEarly(ctx, c, err)
	}
	if object.GetDeletionTimestamp() != nil {
		return errors.New("waiting for an earlier object of this name to be deleted")
	}
	return nil
}

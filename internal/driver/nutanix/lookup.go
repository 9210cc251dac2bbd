package nutanix

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
)

// kind is a sort of entity that a spec names.
type kind struct{ check, noun, path string }

var (
	elementKind = kind{checkCluster, "Prism Element cluster", clustersPath}
	imageKind   = kind{checkImage, "disk image", imagesPath}
	subnetKind  = kind{checkSubnet, "subnet", subnetsPath}
	projectKind = kind{checkProject, "project", projectsPath}
)

type identified interface{ identity() entity }

// fetch returns the entities that a reference may mean.
func fetch[T any](ctx context.Context, c *client, k kind, ref v1alpha1.NutanixReference) ([]T, error) {
	action := "read " + k.noun + "s"
	if ref.UUID == "" {
		return list[T](ctx, c, action, k.path, equals("name", ref.Name))
	}
	found, _, err := get[T](ctx, c, action, k.path+"/"+strings.ToLower(ref.UUID))
	if isMissing(err) {
		return nil, nil
	}
	return []T{found}, err
}

// lookUp returns the one usable entity that a reference names.
func lookUp[T identified](ctx context.Context, c *client, k kind, ref v1alpha1.NutanixReference, usable func(T) bool) (none T, err error) {
	candidates, err := fetch[T](ctx, c, k, ref)
	if err != nil {
		return none, err
	}
	return choose(k, ref, "", slices.DeleteFunc(candidates, func(candidate T) bool { return !usable(candidate) }))
}

// choose compares names itself, since a filter may match loosely.
func choose[T identified](k kind, ref v1alpha1.NutanixReference, scope string, candidates []T) (chosen T, err error) {
	var ids []string
	for _, candidate := range candidates {
		if e := candidate.identity(); ref.UUID == "" && e.Name == ref.Name || ref.UUID != "" && strings.EqualFold(e.ExtID, ref.UUID) {
			chosen, ids = candidate, append(ids, e.ExtID)
		}
	}
	const missingRemedy = "correct the spec, or make it visible to the account"
	var none T
	switch {
	case len(ids) > 1:
		return none, driver.Problemf(k.check, "name one by its uuid: "+strings.Join(ids, ", "), "%d %ss%s are named %q", len(ids), k.noun, scope, ref.Name)
	case len(ids) == 1:
		return chosen, nil
	case ref.UUID != "":
		return none, driver.Problemf(k.check, missingRemedy, "no %s%s has the UUID %s", k.noun, scope, ref.UUID)
	}
	return none, driver.Problemf(k.check, missingRemedy, "no %s%s is named %q", k.noun, scope, ref.Name)
}

func (c *client) image(ctx context.Context, ref v1alpha1.NutanixReference) (image, error) {
	return lookUp(ctx, c, imageKind, ref, image.isDisk)
}

// subnet picks by the element, since each has VLANs of the same names. With no element, it only checks that one exists.
func (c *client) subnet(ctx context.Context, ref v1alpha1.NutanixReference, in element) (subnet, error) {
	candidates, err := fetch[subnet](ctx, c, subnetKind, ref)
	if err != nil || in.ExtID == "" && len(candidates) > 0 {
		return subnet{}, err
	}
	scope := ""
	if in.ExtID != "" {
		scope = fmt.Sprintf(" of the cluster %q", in.Name)
	}
	return choose(subnetKind, ref, scope, slices.DeleteFunc(candidates, func(s subnet) bool { return !s.reaches(in.ExtID) }))
}

func (c *client) project(ctx context.Context, ref v1alpha1.NutanixReference) (reference, error) {
	if ref == (v1alpha1.NutanixReference{}) {
		return reference{}, nil
	}
	projects, err := c.projects(ctx)
	switch withoutV3 := isMissing(err) || hasStatus(err, http.StatusGone); {
	case withoutV3 && ref.UUID != "":
		return reference{ExtID: strings.ToLower(ref.UUID)}, nil
	case withoutV3:
		return reference{}, driver.Problemf(checkProject, "name the project by its uuid", "this Prism Central has no v3 API, through which the project %q would be found", ref.Name)
	case err != nil:
		return reference{}, err
	}
	project, err := choose(projectKind, ref, "", projects)
	return reference{ExtID: project.ExtID}, err
}

func (c *client) category(ctx context.Context, want v1alpha1.NutanixCategory) (reference, error) {
	categories, err := list[category](ctx, c, "list categories", categoriesPath, equals("key", want.Key)+" and "+equals("value", want.Value))
	if err != nil {
		return reference{}, err
	}
	for _, found := range categories {
		if found.Key == want.Key && found.Value == want.Value {
			return reference{ExtID: found.ExtID}, nil
		}
	}
	return reference{}, driver.Problemf(checkCategory, "create it in Prism Central, or correct the spec", "the category %q has no value %q", want.Key, want.Value)
}

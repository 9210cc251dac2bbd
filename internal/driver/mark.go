package driver

import (
	"cmp"
	"regexp"

	"k8s.io/apimachinery/pkg/util/validation"

	"slipway.dev/slipway/api/v1alpha1"
)

var ownerName, ownerID = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*$`), regexp.MustCompile(`^[a-z0-9]{10}$`)

// Check refuses a mark that could not safely be part of a name or a path.
func (o Owner) Check() error {
	if !ownerName.MatchString(o.Name) || !ownerID.MatchString(o.ID) {
		return Refusef("the cluster %q with the ID %q cannot be marked: it needs a DNS name, and an ID of ten lower-case letters and digits", o.Name, o.ID)
	}
	return nil
}

// OwnerToCheck is OwnerOf for a Check, which may come before the cluster has an ID. Such a cluster owns nothing.
func OwnerToCheck(cluster *v1alpha1.Cluster) Owner {
	owner := OwnerOf(cluster)
	owner.ID = cmp.Or(owner.ID, "0000000000")
	return owner
}

// CheckMachineName refuses what cannot be a host name.
func CheckMachineName(name string) error {
	if len(validation.IsDNS1123Subdomain(name)) > 0 || len(name) > validation.DNS1123LabelMaxLength {
		return Refusef("%q cannot be a machine's name: use up to 63 lower-case letters, digits, dashes and dots", name)
	}
	return nil
}

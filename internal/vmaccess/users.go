package vmaccess

import (
	"slices"

	"slipway.dev/slipway/api/v1alpha1"
)

// defaultUser is the account on a VM whose spec names none.
const defaultUser = "slipway"

// KeylessUser returns the account that gets the cluster's own SSH key, or nothing if the spec gives a key.
func KeylessUser(machine v1alpha1.Machine) string {
	switch {
	case len(machine.Users) == 0:
		return defaultUser
	case slices.ContainsFunc(machine.Users, func(u v1alpha1.User) bool { return len(u.SSHAuthorizedKeys) > 0 }):
		return ""
	default:
		return machine.Users[0].Name
	}
}

// Users returns a VM's accounts, of which at least one can be logged in to.
func (a Access) Users(machine v1alpha1.Machine) ([]v1alpha1.User, error) {
	name := KeylessUser(machine)
	if name == "" {
		return machine.Users, nil
	}
	key, err := a.authorizedKey()
	first := v1alpha1.User{Name: name, SSHAuthorizedKeys: []string{key}}
	return append([]v1alpha1.User{first}, machine.Users[min(1, len(machine.Users)):]...), err
}

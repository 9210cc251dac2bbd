package vsphere

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/driver/netplan"
)

// Where cloud-init's VMware datasource looks.
const (
	userDataKey    = "guestinfo.userdata"
	metadataKey    = "guestinfo.metadata"
	encodingSuffix = ".encoding"

	// guestInfoLimit is the longest value that a guest can read. The simulator has no limit.
	guestInfoLimit = 64<<10 - 1
)

type metadata struct {
	InstanceID string          `json:"instance-id"`
	Hostname   string          `json:"local-hostname"`
	Network    netplan.Network `json:"network"`
	// Redact has the guest itself blank these values once it has read them.
	Redact []string `json:"redact"`
}

// packUserData encodes boot data, or refuses what the guest could not read.
func packUserData(machine driver.Machine) (string, error) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(machine.BootData)
	if err := errors.Join(err, writer.Close()); err != nil {
		return "", fmt.Errorf("compress the boot data: %w", err)
	}
	text := base64.StdEncoding.EncodeToString(packed.Bytes())
	if len(text) > guestInfoLimit {
		return "", driver.Refusef("the boot data of machine %s takes %d bytes when packed, and vSphere passes a guest at most %d: "+
			"shorten the CA bundles, audit policy, users or patches in the spec", machine.Name, len(text), guestInfoLimit)
	}
	return text, nil
}

// bootSettings returns all that a VM with these hardware addresses needs for its first boot.
func bootSettings(machine driver.Machine, userData string, macs []string) (settings, error) {
	if len(macs) == 0 || slices.Contains(macs, "") {
		return nil, fmt.Errorf("vCenter gave machine %s no hardware address: check its network adapters", machine.Name)
	}
	document, err := json.Marshal(metadata{
		InstanceID: vmName(machine.Owner, machine.Name), Hostname: machine.Name,
		Network: planNetwork(macs, machine.Lease), Redact: []string{"userdata"},
	})
	if err != nil {
		return nil, fmt.Errorf("encode the metadata: %w", err)
	}
	boot := settings{
		userDataKey: userData, userDataKey + encodingSuffix: "gzip+base64",
		metadataKey: base64.StdEncoding.EncodeToString(document), metadataKey + encodingSuffix: "base64",
	}
	if machine.Lease != nil {
		boot[addressKey] = machine.Lease.Address.Addr().String()
	}
	return boot, nil
}

// planNetwork gives the lease and the default route to the first interface.
func planNetwork(macs []string, lease *driver.Lease) netplan.Network {
	plan := netplan.New()
	for i, mac := range macs {
		// By default the client is known by its machine ID, which clones may share.
		card := netplan.Ethernet{Match: netplan.Match{MAC: mac}, DHCP: new(true), DHCPIdentifier: "mac"}
		if i > 0 {
			card.DHCPOverrides = &netplan.DHCPOverrides{UseRoutes: false}
		} else if lease != nil {
			card = netplan.Static(mac, *lease)
			card.DHCP = new(false)
		}
		card.Name = fmt.Sprintf("eth%d", i)
		plan.Ethernets[card.Name] = card
	}
	return plan
}

// CheckBootData refuses, as Ensure would, what is more than a guest can read.
func (*Driver) CheckBootData(machine driver.Machine) error {
	_, err := packUserData(machine)
	return err
}

package vm

import (
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/placement"
	"slipway.dev/slipway/internal/preflight"
	"slipway.dev/slipway/internal/vmaccess"
	"slipway.dev/slipway/internal/vmimage"
)

// Upper bounds on the certificates and keys in bootstrap data, as DER. A control plane gets four CAs.
const controlPlaneKeyBytes, otherKeyBytes = 8000, 3000

// CheckFit finds out, before any machine is made, whether a group's boot data will be too
// long for the platform. files are all that the spec puts on its machines.
func (d *Driver) CheckFit(group v1alpha1.SlipwayMachineSpec, files []bootdata.File) (f preflight.Findings) {
	keys := make([]byte, otherKeyBytes)
	if group.Group == v1alpha1.ControlPlaneGroup {
		keys = make([]byte, controlPlaneKeyBytes)
	}
	rand.Read(keys)
	sample := bootdata.CloudConfig{WriteFiles: append(slices.Clip(files), bootdata.NewFile("keys", pem.EncodeToMemory(&pem.Block{Type: "KEY", Bytes: keys})))}
	machine := driver.Machine{Owner: driver.OwnerOf(d.cluster), Name: d.cluster.Name + "-" + group.Group + "-xxxxx", Spec: group}
	if pool, ok := placement.PoolNamed(&d.cluster.Spec, group.Machine.AddressPool); ok {
		machine.Lease = pool.Lease(pool.Subnet().Addr())
	}
	access, err := vmaccess.New(d.cluster.Name)
	if err == nil {
		machine.BootData, err = sample.Marshal()
	}
	if err == nil {
		machine.BootData, err = seal(&d.cluster.Spec, machine, access, longestOffer(access))
	}
	if err == nil {
		err = d.CheckBootData(machine)
	}
	if err != nil {
		f.Addf(checkBootData, "put what is long into the template", "for the group %s, %v", group.Group, err)
	}
	return f
}

// longestOffer is one from five control-plane machines and their virtual IP.
func longestOffer(access vmaccess.Access) vmimage.Offer {
	digest := strings.Repeat("0", 64)
	offer := vmimage.Offer{Image: vmimage.Image{Digest: digest, Layer: digest}, Pin: access.ImageKey().Pin()}
	for i := range 6 {
		offer.Addresses = append(offer.Addresses, fmt.Sprintf("192.168.100.10%d:%d", i, bootdata.ImagePort))
	}
	return offer
}

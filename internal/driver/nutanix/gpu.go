package nutanix

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/driver"
)

// gpuProfile is a physical or a virtual one.
type gpuProfile struct {
	Physical gpuConfig `json:"physicalGpuConfig"`
	Virtual  gpuConfig `json:"virtualGpuConfig"`
	Holders  []string  `json:"allocatedVmExtIds"`
}

type gpuConfig struct {
	DeviceID   int64  `json:"deviceId"`
	DeviceName string `json:"deviceName"`
	// VendorName is like kNvidia.
	VendorName string `json:"vendorName"`
	Type       string `json:"type"`
	Assignable int    `json:"assignable"`
	IsInUse    bool   `json:"isInUse"`
}

func (c *client) gpuProfiles(ctx context.Context, in element) ([]gpuProfile, error) {
	path := clustersPath + "/" + in.ExtID
	physical, err := list[gpuProfile](ctx, c, "list physical GPU profiles", path+"/physical-gpu-profiles", "")
	if err != nil {
		return nil, err
	}
	virtual, err := list[gpuProfile](ctx, c, "list virtual GPU profiles", path+"/virtual-gpu-profiles", "")
	return append(physical, virtual...), err
}

func (p gpuProfile) config() gpuConfig { return cmp.Or(p.Physical, p.Virtual) }

func (p gpuProfile) fits(want v1alpha1.NutanixGPU) bool {
	if want.DeviceID != nil {
		return p.config().DeviceID == *want.DeviceID
	}
	return p.config().DeviceName == want.Name
}

// free is at least 1 for a profile that nothing uses, whether or not Prism Central counts them.
func (p gpuProfile) free() int {
	if p.config().IsInUse {
		return p.config().Assignable
	}
	return max(p.config().Assignable, 1)
}

func (p gpuProfile) device() gpu {
	mode := "PASSTHROUGH_COMPUTE"
	if p.Physical == (gpuConfig{}) {
		mode = "VIRTUAL"
	} else if strings.HasSuffix(p.Physical.Type, "GRAPHICS") {
		mode = "PASSTHROUGH_GRAPHICS"
	}
	return gpu{Mode: mode, Vendor: strings.ToUpper(strings.TrimPrefix(p.config().VendorName, "k")), DeviceID: p.config().DeviceID}
}

func hasGPU(profiles []gpuProfile, want v1alpha1.NutanixGPU) bool {
	return slices.ContainsFunc(profiles, func(p gpuProfile) bool { return p.fits(want) })
}

func describeGPU(want v1alpha1.NutanixGPU) string {
	if want.DeviceID != nil {
		return fmt.Sprintf("with the device ID %d", *want.DeviceID)
	}
	return fmt.Sprintf("named %q", want.Name)
}

func missingGPU(in element, profiles []gpuProfile, want v1alpha1.NutanixGPU) error {
	var offers []string
	for _, p := range profiles {
		offers = append(offers, fmt.Sprintf("%q (%d)", p.config().DeviceName, p.config().DeviceID))
	}
	slices.Sort(offers)
	return driver.Problemf(checkGPU, "use another cluster, or one of its GPUs: "+cmp.Or(strings.Join(slices.Compact(offers), ", "), "it has none"),
		"the cluster %q has no GPU %s", in.Name, describeGPU(want))
}

// pickGPUs finds a free GPU for each one wanted. Those of the VMs in ours count as free.
func pickGPUs(profiles []gpuProfile, wanted []v1alpha1.NutanixGPU, ours []string) (picked []gpu, lacking []v1alpha1.NutanixGPU) {
	free := make([]int, len(profiles))
	for i, p := range profiles {
		free[i] = p.free()
		for _, holder := range p.Holders {
			if slices.Contains(ours, holder) {
				free[i]++
			}
		}
	}
next:
	for _, want := range wanted {
		for i, p := range profiles {
			if free[i] > 0 && p.fits(want) {
				free[i]--
				picked = append(picked, p.device())
				continue next
			}
		}
		lacking = append(lacking, want)
	}
	return picked, lacking
}

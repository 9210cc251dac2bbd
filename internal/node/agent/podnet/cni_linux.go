package podnet

import (
	"bytes"
	"encoding/json"
	"net/netip"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

const cniFile = "10-slipway.conflist"

type cniConfig struct {
	CNIVersion string      `json:"cniVersion"`
	Name       string      `json:"name"`
	Plugins    []cniPlugin `json:"plugins"`
}

type cniPlugin struct {
	Type         string          `json:"type"`
	MTU          int             `json:"mtu,omitempty"`
	IPAM         *cniIPAM        `json:"ipam,omitempty"`
	Capabilities map[string]bool `json:"capabilities,omitempty"`
}

type cniIPAM struct {
	Type    string       `json:"type"`
	DataDir string       `json:"dataDir"`
	Ranges  [][]cniRange `json:"ranges"`
	Routes  []cniRoute   `json:"routes"`
}

type cniRange struct {
	Subnet netip.Prefix `json:"subnet"`
}

type cniRoute struct {
	Dst string `json:"dst"`
}

// writeCNI tells the container runtime how to connect pods, which makes the node Ready.
func writeCNI(dir string, nodeRange netip.Prefix, mtu int) error {
	content, err := json.MarshalIndent(cniConfig{
		CNIVersion: "1.0.0",
		Name:       "slipway",
		Plugins: []cniPlugin{
			// With ptp there is no bridge, so traffic between two pods of a node is routed, and filtered.
			{Type: "ptp", MTU: mtu, IPAM: &cniIPAM{
				Type: "host-local",
				// Leases must not outlive a reboot, as the pods that held them do not.
				DataDir: "/run/slipway-ipam",
				Ranges:  [][]cniRange{{{Subnet: nodeRange}}},
				Routes:  []cniRoute{{Dst: "0.0.0.0/0"}},
			}},
			{Type: "portmap", Capabilities: map[string]bool{"portMappings": true}},
		},
	}, "", "  ")
	if err != nil {
		return err
	}
	path := filepath.Join(dir, cniFile)
	if current, err := os.ReadFile(path); err == nil && bytes.Equal(current, content) {
		return nil
	}
	// The runtime goes by a file's extension, and the temporary one's ends in digits.
	return renameio.WriteFile(path, content, 0o644, renameio.WithTempDir(dir))
}

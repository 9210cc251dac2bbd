package nutanix

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"

	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/driver"
)

// longestUserData counts base64 characters. The v3 schema allows more, but VMs with more are reported to fail.
const longestUserData = 32000

// describeGuest returns what goes on a machine's config drive.
func describeGuest(request driver.Machine) (cloudInit, error) {
	id, data := identify(request.Owner, request.Name), request.BootData
	if !bytes.HasPrefix(data, []byte(bootdata.Header)) {
		return cloudInit{}, driver.Refusef("the bootstrap data must begin with the line #cloud-config, since Nutanix takes no other header")
	}
	if request.Lease != nil {
		var err error
		if data, err = withBootCommands(data, leaseCommands(request.Spec.Machine.OSFamily, id.mac(), *request.Lease)); err != nil {
			return cloudInit{}, err
		}
	}
	encoded := base64.StdEncoding.EncodeToString(data)
	if len(encoded) > longestUserData {
		return cloudInit{}, driver.Refusef("the bootstrap data is %d bytes, and Nutanix takes at most %d: shorten the CA bundles, audit policy or kubeadm patches in the spec",
			len(data), base64.StdEncoding.DecodedLen(longestUserData))
	}
	metadata, _ := json.Marshal(map[string]string{"hostname": request.Name, "uuid": id.derive("instance").String()}) // Strings always encode.
	return cloudInit{
		ObjectType: ahvType + "CloudInit", DatasourceType: "CONFIG_DRIVE_V2",
		Metadata:        base64.StdEncoding.EncodeToString(metadata),
		CloudInitScript: userdata{ObjectType: ahvType + "Userdata", Value: encoded},
	}, nil
}

// withBootCommands puts commands before the document's own bootcmd, and keeps every other module.
func withBootCommands(data []byte, commands [][]string) ([]byte, error) {
	var modules map[string]json.RawMessage
	var own, first []json.RawMessage
	if yaml.Unmarshal(data, &modules) != nil || modules["bootcmd"] != nil && json.Unmarshal(modules["bootcmd"], &own) != nil {
		// The parser's error may quote a secret.
		return nil, driver.Refusef("the bootstrap data is not a valid cloud-config document")
	}
	if modules == nil {
		modules = map[string]json.RawMessage{}
	}
	for _, command := range commands {
		text, _ := json.Marshal(command) // Strings always encode.
		first = append(first, text)
	}
	modules["bootcmd"], _ = json.Marshal(slices.Concat(first, own)) // It is all valid JSON.
	body, err := yaml.Marshal(modules)
	return append([]byte(bootdata.Header), body...), err
}

// CheckBootData refuses, as Ensure would, what is more than a VM can be given.
func (*Driver) CheckBootData(machine driver.Machine) error {
	_, err := describeGuest(machine)
	return err
}

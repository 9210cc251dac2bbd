package vm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootdata"
	"slipway.dev/slipway/internal/driver"
	"slipway.dev/slipway/internal/node/record"
	"slipway.dev/slipway/internal/node/vip"
	"slipway.dev/slipway/internal/spec"
	"slipway.dev/slipway/internal/vmaccess"
	"slipway.dev/slipway/internal/vmimage"
)

// cloudConfig is what a template's cloud-init is asked to do.
type cloudConfig struct {
	Hostname       string          `json:"hostname"`
	ManageEtcHosts string          `json:"manage_etc_hosts"`
	Users          []user          `json:"users"`
	NTP            *ntp            `json:"ntp,omitempty"`
	WriteFiles     []bootdata.File `json:"write_files"`
	RunCmd         [][]string      `json:"runcmd"`
}

type user struct {
	Name  string   `json:"name"`
	Shell string   `json:"shell"`
	Sudo  string   `json:"sudo"`
	Keys  []string `json:"ssh_authorized_keys,omitempty"`
}

type ntp struct {
	Enabled bool     `json:"enabled"`
	Servers []string `json:"servers"`
}

// seal wraps a machine's bootstrap data in a document that installs Slipway, whose
// init then runs it. So it runs alike on every provider, and a failure can be read.
func seal(cluster *v1alpha1.ClusterSpec, machine driver.Machine, access vmaccess.Access, offer vmimage.Offer) ([]byte, error) {
	pending, packErr := pack(machine.BootData)
	self, selfErr := record.Marshal(describe(cluster, machine, access, offer.Image))
	accounts, usersErr := access.Users(machine.Spec.Machine)
	if err := errors.Join(packErr, selfErr, usersErr); err != nil {
		return nil, fmt.Errorf("prepare the boot data of %s: %w", machine.Name, err)
	}
	config := cloudConfig{
		Hostname: machine.Name, ManageEtcHosts: "localhost",
		WriteFiles: append(installerFiles(offer),
			bootdata.File{Path: bootdata.PendingPath, Permissions: "0600", Encoding: "gz+b64", Content: pending},
			bootdata.File{Path: bootdata.VMPath, Permissions: "0600", Content: string(self)},
		),
		RunCmd: [][]string{{"systemctl", "enable", "--now", "--no-block", initUnit, consoleUnit}},
	}
	for _, account := range accounts {
		config.Users = append(config.Users, user{Name: account.Name, Shell: "/bin/bash", Sudo: "ALL=(ALL) NOPASSWD:ALL", Keys: account.SSHAuthorizedKeys})
	}
	if servers := machine.Spec.Machine.NTPServers; len(servers) > 0 {
		config.NTP = &ntp{Enabled: true, Servers: servers}
	}
	body, err := yaml.Marshal(config)
	return append([]byte(bootdata.Header), body...), err
}

// describe returns what a VM is told of itself.
func describe(cluster *v1alpha1.ClusterSpec, machine driver.Machine, access vmaccess.Access, image vmimage.Image) bootdata.VM {
	self := bootdata.VM{
		KubernetesVersion: machine.Spec.KubernetesVersion, Image: image.Digest, KubeProxy: cluster.Network.KubeProxy != v1alpha1.KubeProxyNone,
		ConsoleKey: access.MachineKey(machine.Name), ManagerPin: access.ManagerKey().Pin(),
	}
	if machine.Spec.Group != v1alpha1.ControlPlaneGroup {
		return self
	}
	self.ImageKey = access.ImageKey()
	if address := spec.VirtualIP(cluster); address.IsValid() {
		_, port := spec.Endpoint(cluster)
		holder := bootdata.RoleService(vip.Role)
		holder.Command = append(holder.Command, "--address="+address.String(), fmt.Sprint("--api-port=", port))
		self.Services = []bootdata.Service{holder}
	}
	return self
}

// pack compresses bootstrap data. Base64 in it would hide what repeats, so plain text is written as such.
func pack(data []byte) (string, error) {
	config, err := bootdata.Parse(data)
	if err != nil {
		return "", err
	}
	for i := range config.WriteFiles {
		file := &config.WriteFiles[i]
		if content, err := file.Bytes(); err == nil && !bytes.ContainsFunc(content, func(r rune) bool { return r != '\n' && (r < ' ' || r > '~') }) {
			file.Encoding, file.Content = "", string(content)
		}
	}
	if data, err = config.Marshal(); err != nil {
		return "", err
	}
	var packed strings.Builder
	encoder := base64.NewEncoder(base64.StdEncoding, &packed)
	compressor, _ := gzip.NewWriterLevel(encoder, gzip.BestCompression) // The level is valid.
	_, err = compressor.Write(data)
	err = errors.Join(err, compressor.Close(), encoder.Close())
	return packed.String(), err
}

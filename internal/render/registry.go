package render

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	corev1 "k8s.io/api/core/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootdata"
)

const (
	registryAuthKey  = "auth.toml"
	registryAuthPath = bootdata.ContainerdPatchDir + "/" + registryAuthKey
)

// hostsFile is one entry of containerd's hosts.toml.
type hostsFile struct {
	Host map[string]mirrorHost `toml:"host"`
}

type mirrorHost struct {
	Capabilities []string `toml:"capabilities"`
	CA           string   `toml:"ca,omitempty"`
	SkipVerify   bool     `toml:"skip_verify,omitempty"`
	OverridePath bool     `toml:"override_path,omitempty"`
}

func addMirrorFiles(out files, mirrors []v1alpha1.RegistryMirror) error {
	seen := map[[2]string]bool{}
	add := func(registry, address string, host mirrorHost) error {
		if registry == v1alpha1.AllRegistries {
			registry = "_default"
		}
		if seen[[2]string{registry, address}] {
			return nil
		}
		seen[[2]string{registry, address}] = true
		entry, err := toml.Marshal(hostsFile{Host: map[string]mirrorHost{address: host}})
		if err != nil {
			return err
		}
		// containerd tries hosts in the file's order, which a map would lose; so
		// entries are encoded one by one, and their common header is left out.
		file := path.Join(bootdata.RegistryHostsDir, registry, "hosts.toml")
		out[file] = append(out[file], strings.TrimPrefix(string(entry), "[host]\n")...)
		return nil
	}

	for i, mirror := range mirrors {
		address, err := url.Parse(mirror.URL)
		if err != nil {
			return fmt.Errorf("spec.registryMirrors[%d].url is not a URL", i)
		}
		host := mirrorHost{Capabilities: []string{"pull", "resolve"}, SkipVerify: mirror.InsecureSkipVerify}
		if mirror.CABundle != "" {
			host.CA = fmt.Sprintf("%s/mirror-%d.crt", bootdata.RegistryHostsDir, i)
			out[host.CA] = []byte(mirror.CABundle)
		}
		root := address.Scheme + "://" + address.Host
		// Images named after the mirror itself need its CA too, and no prefix.
		if !slices.ContainsFunc(mirrors, func(m v1alpha1.RegistryMirror) bool { return m.Registry == address.Host }) {
			if err := add(address.Host, root, host); err != nil {
				return err
			}
		}
		if prefix := strings.Trim(address.Path, "/"); prefix != "" {
			root, host.OverridePath = root+"/v2/"+prefix, true
		}
		if err := add(mirror.Registry, root, host); err != nil {
			return err
		}
	}
	return nil
}

func needsRegistryAuth(cluster *v1alpha1.Cluster) bool {
	return slices.ContainsFunc(cluster.Spec.RegistryMirrors, func(m v1alpha1.RegistryMirror) bool { return m.CredentialsRef != nil })
}

// containerdAuth is the part of containerd's configuration that holds logins.
type containerdAuth struct {
	Plugins struct {
		CRI struct {
			Registry struct {
				Configs map[string]registryLogin `toml:"configs"`
			} `toml:"registry"`
		} `toml:"io.containerd.grpc.v1.cri"`
	} `toml:"plugins"`
}

type registryLogin struct {
	Auth struct {
		Username string `toml:"username"`
		Password string `toml:"password"`
	} `toml:"auth"`
}

// RegistryAuth renders the mirrors' logins from the user's Secrets, given by
// name. It returns nil if there are none. The Secret has a fixed name, so a new
// password reaches later machines and replaces none.
func RegistryAuth(cluster *v1alpha1.Cluster, secrets map[string]*corev1.Secret) (*corev1.Secret, error) {
	if !needsRegistryAuth(cluster) {
		return nil, nil
	}
	var config containerdAuth
	logins := map[string]registryLogin{}
	config.Plugins.CRI.Registry.Configs = logins
	for i, mirror := range cluster.Spec.RegistryMirrors {
		if mirror.CredentialsRef == nil {
			continue
		}
		secret := secrets[mirror.CredentialsRef.Name]
		if secret == nil || len(secret.Data[corev1.BasicAuthUsernameKey]) == 0 || len(secret.Data[corev1.BasicAuthPasswordKey]) == 0 {
			return nil, fmt.Errorf("spec.registryMirrors[%d].credentialsRef: the Secret %q must exist and have the keys username and password",
				i, mirror.CredentialsRef.Name)
		}
		address, err := url.Parse(mirror.URL)
		if err != nil {
			return nil, fmt.Errorf("spec.registryMirrors[%d].url is not a URL", i)
		}
		var login registryLogin
		login.Auth.Username = string(secret.Data[corev1.BasicAuthUsernameKey])
		login.Auth.Password = string(secret.Data[corev1.BasicAuthPasswordKey])
		logins[address.Host] = login
	}
	text, err := toml.Marshal(config)
	if err != nil {
		return nil, err
	}
	secret := newSecret(clusterMeta(cluster, registryAuthName(cluster.Name)))
	secret.Data[registryAuthKey] = base64.StdEncoding.AppendEncode(nil, text)
	return secret, nil
}

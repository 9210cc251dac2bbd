package kind

import (
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/config/source"
	"slipway.dev/slipway/internal/config/yamldoc"
	"slipway.dev/slipway/internal/spec"
)

// table is a TOML table. Patches may hold any of containerd's settings, so they have no type.
type table = map[string]any

// hostsFolder is the config_path of Slipway's nodes.
const hostsFolder = "/etc/containerd/certs.d"

// containerd turns registry settings into mirrors, because containerd refuses
// them beside a config_path. The rest stays a patch.
func (c *converter) containerd() {
	var hosts []placed[table]
	for i, text := range c.in.ContainerdConfigPatches {
		at := c.doc.At("containerdConfigPatches").Index(i)
		var config table
		if toml.Unmarshal([]byte(text), &config) == nil { // Otherwise the native rules say what is wrong.
			if registries := takeRegistries(config); len(registries) > 0 {
				for _, registry := range registries {
					c.mirrors(at, registry)
					hosts = append(hosts, placed[table]{child(registry, "configs"), at})
				}
				rest, err := toml.Marshal(config)
				if err != nil {
					at.Errorf("cannot be written back as TOML: %v", err)
				}
				text = string(rest)
			}
		}
		if strings.TrimSpace(text) != "" {
			c.From(yamldoc.Index("spec.containerdPatches", len(c.Spec.ContainerdPatches)), at)
			c.Spec.ContainerdPatches = append(c.Spec.ContainerdPatches, text)
		}
	}
	for _, configs := range hosts {
		for _, host := range slices.Sorted(maps.Keys(configs.Value)) {
			c.registryHost(configs.at, host, child(configs.Value, host))
		}
	}
	for i := range c.in.ContainerdConfigPatchesJSON6902 {
		c.doc.At("containerdConfigPatchesJSON6902").Index(i).Unsupportedf("containerd takes only TOML patches; move this to containerdConfigPatches")
	}
}

func child(t table, key string) table {
	inner, _ := t[key].(table)
	return inner
}

// takeRegistries removes and returns the registry table of each plugin that has one.
func takeRegistries(config table) []table {
	var registries []table
	plugins := child(config, "plugins")
	for _, name := range slices.Sorted(maps.Keys(plugins)) {
		plugin := child(plugins, name)
		if registry := child(plugin, "registry"); registry != nil {
			registries = append(registries, registry)
			if delete(plugin, "registry"); len(plugin) == 0 {
				delete(plugins, name)
			}
		}
	}
	if len(plugins) == 0 {
		delete(config, "plugins")
	}
	return registries
}

func (c *converter) mirrors(at source.Place, registry table) {
	for _, key := range slices.Sorted(maps.Keys(registry)) {
		switch {
		case key == "mirrors" || key == "configs":
		case key == "config_path" && path.Clean(fmt.Sprint(registry[key])) == hostsFolder:
			at.Notef("config_path is left out, because it is %s on Slipway's nodes already", hostsFolder)
		default:
			at.Unsupportedf("registry.%s cannot be set; nodes read %s, and spec.registryMirrors fills it", key, hostsFolder)
		}
	}
	mirrors := child(registry, "mirrors")
	for _, name := range slices.Sorted(maps.Keys(mirrors)) {
		mirror := child(mirrors, name)
		noteUnread(at, "the mirror of "+spec.Redact(name), mirror, "endpoint")
		endpoints, isList := mirror["endpoint"].([]any)
		switch {
		case strings.Contains(name, "://"):
			at.Notef("the mirror of %s is left out, because no image's registry is a URL; name only the host", spec.Redact(name))
			continue
		case mirror["endpoint"] != nil && !isList:
			at.Errorf(`the endpoint of the mirror of %s must be a list, such as ["https://mirror.example.com"]`, name)
		case len(endpoints) == 0:
			at.Notef("the mirror of %s is left out, because it has no endpoint", name)
		}
		for _, endpoint := range endpoints {
			c.addMirror(at, name, fmt.Sprint(endpoint))
		}
	}
}

// noteUnread reports the keys of a table that containerd does not know.
func noteUnread(at source.Place, owner string, t table, known ...string) {
	for _, key := range slices.Sorted(maps.Keys(t)) {
		if !slices.Contains(known, key) {
			at.Notef("%s in %s is left out, because containerd reads only %s there", key, owner, strings.Join(known, " and "))
		}
	}
}

func (c *converter) addMirror(at source.Place, registry, endpoint string) {
	if !strings.Contains(endpoint, "://") { // containerd's own rule.
		scheme := "https://"
		if host, _, _ := strings.Cut(endpoint, ":"); host == "localhost" || host == "127.0.0.1" {
			scheme = "http://"
		}
		endpoint = scheme + endpoint
	}
	// An endpoint's path includes the API's /v2, and a mirror's does not.
	if u, err := url.Parse(endpoint); err == nil && strings.HasPrefix(u.Path+"/", "/v2/") {
		u.Path = strings.TrimPrefix(u.Path, "/v2")
		endpoint = u.String()
	}
	mirror := v1alpha1.RegistryMirror{Registry: registry, URL: strings.TrimSuffix(endpoint, "/")}
	if !slices.Contains(c.Spec.RegistryMirrors, mirror) {
		c.From(yamldoc.Index("spec.registryMirrors", len(c.Spec.RegistryMirrors)), at)
		c.Spec.RegistryMirrors = append(c.Spec.RegistryMirrors, mirror)
	}
}

// registryHost gives one host's TLS and login settings to the mirrors at that host.
func (c *converter) registryHost(at source.Place, host string, config table) {
	noteUnread(at, "the config of "+spec.Redact(host), config, "tls", "auth")
	tls, auth := child(config, "tls"), child(config, "auth")
	insecure, _ := tls["insecure_skip_verify"].(bool)
	username, _ := auth["username"].(string)
	password, _ := auth["password"].(string)
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(tls)), slices.Sorted(maps.Keys(auth))) {
		if !slices.Contains([]string{"insecure_skip_verify", "username", "password"}, key) {
			at.Unsupportedf("%s of %s has no native field; convert the file, and set caBundle or credentialsRef in spec.registryMirrors", key, host)
		}
	}
	var credentials *v1alpha1.SecretReference
	if username != "" || password != "" {
		credentials = &v1alpha1.SecretReference{Name: fmt.Sprintf("%s-registry-%d", c.Name, len(c.secrets))}
		c.secrets = append(c.secrets, source.Login(credentials.Name, username, password))
		at.Notef("the login for %s goes into the Secret %s, which is never printed", host, credentials.Name)
	}
	if !insecure && credentials == nil {
		return
	}
	isAtHost := func(m v1alpha1.RegistryMirror) bool {
		u, err := url.Parse(m.URL)
		return err == nil && u.Host == host
	}
	// Images that name the host itself use these settings too.
	registry := strings.Replace(host, "registry-1.docker.io", "docker.io", 1)
	if !slices.ContainsFunc(c.Spec.RegistryMirrors, func(m v1alpha1.RegistryMirror) bool { return m.Registry == registry && isAtHost(m) }) {
		c.addMirror(at, registry, "https://"+host)
	}
	for i, mirror := range c.Spec.RegistryMirrors {
		if isAtHost(mirror) {
			mirror.InsecureSkipVerify = mirror.InsecureSkipVerify || insecure
			if credentials != nil {
				mirror.CredentialsRef = credentials
			}
			c.Spec.RegistryMirrors[i] = mirror
		}
	}
}

package bundle

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpproxy"
)

const (
	cacheVar            = "SLIPWAY_CACHE"
	debianMirrorVar     = "SLIPWAY_DEBIAN_MIRROR"
	securityMirrorVar   = "SLIPWAY_DEBIAN_SECURITY_MIRROR"
	debianKeyringVar    = "SLIPWAY_DEBIAN_KEYRING"
	condaChannelVar     = "SLIPWAY_CONDA_CHANNEL"
	kubernetesMirrorVar = "SLIPWAY_KUBERNETES_MIRROR"

	defaultDebianKeyring    = "/usr/share/keyrings/debian-archive-keyring.gpg"
	defaultCondaChannel     = "conda-forge"
	defaultKubernetesMirror = "https://dl.k8s.io"
	noCondaChannel          = "none"
)

// Options says where a build gets its parts. An empty field means the default.
// The addresses may hold credentials.
type Options struct {
	// DebianMirror replaces mmdebstrap's own default.
	DebianMirror string
	// DebianSecurityMirror goes with DebianMirror, and defaults to it with "-security" added.
	DebianSecurityMirror string
	// DebianKeyring is the file of keys that may sign the Debian archive.
	DebianKeyring string
	// CondaChannel is a channel's name or address, or "none" to leave micromamba unused.
	CondaChannel string
	// KubernetesMirror serves release/vX.Y.Z/bin/linux/ARCH/NAME.
	KubernetesMirror string
	// Proxy applies to all the sources.
	Proxy httpproxy.Config
}

// OptionsFromEnv reads the SLIPWAY_ variables of docs/bundles.md and the usual proxy variables.
func OptionsFromEnv() Options {
	return Options{
		DebianMirror:         os.Getenv(debianMirrorVar),
		DebianSecurityMirror: os.Getenv(securityMirrorVar),
		DebianKeyring:        os.Getenv(debianKeyringVar),
		CondaChannel:         os.Getenv(condaChannelVar),
		KubernetesMirror:     os.Getenv(kubernetesMirrorVar),
		Proxy:                *httpproxy.FromEnvironment(),
	}
}

// DefaultCacheDir returns SLIPWAY_CACHE, or else slipway in the user's cache folder.
func DefaultCacheDir() (string, error) {
	if dir := os.Getenv(cacheVar); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find the cache folder: %w; set %s", err, cacheVar)
	}
	return filepath.Join(dir, "slipway"), nil
}

// validate never quotes a value, since a malformed address cannot be redacted.
func (o Options) validate() error {
	addresses := [][2]string{
		{debianMirrorVar, o.DebianMirror},
		{securityMirrorVar, o.DebianSecurityMirror},
		{kubernetesMirrorVar, o.KubernetesMirror},
	}
	if strings.Contains(o.CondaChannel, "://") {
		addresses = append(addresses, [2]string{condaChannelVar, o.CondaChannel})
	}
	for _, pair := range addresses {
		if name, address := pair[0], pair[1]; address != "" && !isWebAddress(address) {
			return fmt.Errorf("%s is not an http:// or https:// address without a query; percent-encode any special character in its password", name)
		}
	}
	if o.DebianSecurityMirror != "" && o.DebianMirror == "" {
		return fmt.Errorf("%s is set without %s", securityMirrorVar, debianMirrorVar)
	}
	_, _, err := aptSources(o)
	return err
}

func isWebAddress(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" &&
		!strings.ContainsAny(address, "?#") && !strings.ContainsFunc(address, unicode.IsSpace)
}

// proxyEnv spells each variable both ways, because apt and curl ignore HTTP_PROXY.
func (o Options) proxyEnv() []string {
	var env []string
	for name, value := range map[string]string{
		"http_proxy": o.Proxy.HTTPProxy, "https_proxy": o.Proxy.HTTPSProxy, "no_proxy": o.Proxy.NoProxy,
	} {
		if value != "" {
			env = append(env, name+"="+value, strings.ToUpper(name)+"="+value)
		}
	}
	return env
}

// redact removes the credentials of every configured address from text.
func (o Options) redact(text string) string {
	var secrets []string
	for _, address := range []string{
		o.DebianMirror, o.DebianSecurityMirror, o.CondaChannel, o.KubernetesMirror, o.Proxy.HTTPProxy, o.Proxy.HTTPSProxy,
	} {
		secrets = append(secrets, secretsIn(address)...)
	}
	// Longest first, so that a secret inside another leaves none of that one behind.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "xxxxx")
		}
	}
	return text
}

// secretsIn works on the text, as a proxy's address needs no scheme and may not parse.
func secretsIn(address string) []string {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	var secrets []string
	if at := strings.LastIndex(address, "@"); at >= 0 {
		userinfo := address[:at]
		secret := userinfo // A name without a password is a token.
		if _, password, _ := strings.Cut(userinfo, ":"); password != "" {
			secret = password
		}
		secrets = append(secrets, userinfo, secret)
		if decoded, err := url.PathUnescape(secret); err == nil {
			secrets = append(secrets, decoded)
		}
	}
	// conda channels carry a token as /t/TOKEN/.
	if _, rest, ok := strings.Cut(address, "/t/"); ok {
		token, _, _ := strings.Cut(rest, "/")
		secrets = append(secrets, token)
	}
	return secrets
}

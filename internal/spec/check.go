package spec

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"slipway.dev/slipway/api/v1alpha1"
)

// checker gathers errors. Details name other fields as little as they can,
// because they are also shown for files in other formats.
type checker struct {
	errs field.ErrorList
}

func (c *checker) invalid(path *field.Path, value any, format string, args ...any) {
	c.errs = append(c.errs, field.Invalid(path, value, fmt.Sprintf(format, args...)))
}

func (c *checker) forbid(path *field.Path, isSet bool, format string, args ...any) {
	if isSet {
		c.errs = append(c.errs, field.Forbidden(path, fmt.Sprintf(format, args...)))
	}
}

// require reports a missing value, and returns whether it is there.
func (c *checker) require(path *field.Path, isSet bool, what string) bool {
	if !isSet {
		c.errs = append(c.errs, field.Required(path, what))
	}
	return isSet
}

func (c *checker) between(path *field.Path, value, least, most int32) {
	if value < least || value > most {
		c.invalid(path, value, "must be between %d and %d", least, most)
	}
}

func (c *checker) atMost(path *field.Path, count, most int) {
	if count > most {
		c.errs = append(c.errs, field.TooMany(path, count, most))
	}
}

// oneOf checks an enumeration. An empty value passes.
func oneOf[T ~string](c *checker, path *field.Path, value T, allowed ...T) {
	if value != "" && !slices.Contains(allowed, value) {
		c.errs = append(c.errs, field.NotSupported(path, string(value), allowed))
	}
}

func (c *checker) unique(path *field.Path, seen map[string]bool, value string) {
	if value != "" && seen[value] {
		c.errs = append(c.errs, field.Duplicate(path, value))
	}
	seen[value] = true
}

func (c *checker) dnsLabel(path *field.Path, name string) {
	if c.require(path, name != "", "a name such as web-1") && len(validation.IsDNS1123Label(name)) > 0 {
		c.invalid(path, name, "must be at most 63 lower-case letters, digits and hyphens, and start and end with a letter or digit")
	}
}

func (c *checker) objectName(path *field.Path, name string) {
	if c.require(path, name != "", "a name") && len(validation.IsDNS1123Subdomain(name)) > 0 {
		c.invalid(path, name, "must be lower-case letters, digits, hyphens and dots, and start and end with a letter or digit")
	}
}

func (c *checker) secretRef(path *field.Path, ref *v1alpha1.SecretReference) {
	if ref != nil {
		c.objectName(path.Child("name"), ref.Name)
	}
}

func (c *checker) labelKey(path *field.Path, key string) {
	if len(content.IsLabelKey(key)) > 0 {
		c.invalid(path, key, "a key must be at most 63 letters, digits, '-', '_' and '.', start and end with a letter or digit, and may follow a prefix such as example.com/")
	}
}

func (c *checker) labelValue(path *field.Path, value string) {
	if len(content.IsLabelValue(value)) > 0 {
		c.invalid(path, value, "a value must be at most 63 letters, digits, '-', '_' and '.', and start and end with a letter or digit")
	}
}

func (c *checker) labels(path *field.Path, labels map[string]string) {
	for _, key := range sortedKeys(labels) {
		c.labelKey(path.Key(key), key)
		c.labelValue(path.Key(key), labels[key])
	}
}

func (c *checker) positiveQuantity(path *field.Path, q *resource.Quantity) {
	if q != nil && q.Sign() <= 0 {
		c.invalid(path, q.String(), "must be above zero")
	}
}

func (c *checker) duration(path *field.Path, d *metav1.Duration) {
	if d != nil && d.Duration < 0 {
		c.invalid(path, d.Duration.String(), "must not be negative")
	}
}

func (c *checker) certificates(path *field.Path, bundle string) {
	if bundle == "" {
		return
	}
	block, rest := pem.Decode([]byte(bundle))
	if block == nil {
		c.invalid(path, field.OmitValueType{}, "must be PEM text that starts with -----BEGIN CERTIFICATE-----")
	}
	for ; block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			c.invalid(path, field.OmitValueType{}, "must hold only certificates, but holds a block of type %q", block.Type)
		} else if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			c.invalid(path, field.OmitValueType{}, "holds a certificate that cannot be read: %v", err)
		}
	}
}

// Resolvers take more than DNS names strictly allow: capitals and underscores.
var hostName = regexp.MustCompile(`^\w([\w-]*\w)?(\.\w([\w-]*\w)?)*\.?$`)

func isHost(host string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return !strings.Contains(host, "%")
	}
	return len(host) <= 253 && hostName.MatchString(host) && strings.Trim(host, "0123456789.") != ""
}

func isPort(text string, least uint64) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port >= least
}

func (c *checker) hostPort(path *field.Path, value string, leastPort uint64) {
	if !c.require(path, value != "", "a DNS name or IP address") {
		return
	}
	host, port, err := net.SplitHostPort(withPort(value, "1"))
	switch {
	case err != nil || strings.Contains(value, "/") || !isHost(host):
		c.invalid(path, Redact(value), "must be a DNS name or IP address, with or without :port, and not a URL")
	case !isPort(port, leastPort):
		c.invalid(path, Redact(value), "the port must be between %d and 65535", leastPort)
	}
}

// url checks a URL and returns it, or nil if it is wrong.
func (c *checker) url(path *field.Path, value string, schemes ...string) *url.URL {
	if !c.require(path, value != "", "a URL that starts with "+schemes[0]+"://") {
		return nil
	}
	u, err := url.Parse(value)
	switch {
	case err != nil || !slices.Contains(schemes, u.Scheme) || !isHost(u.Hostname()) || strings.ContainsAny(value, " ?#"):
		c.invalid(path, Redact(value), "must be a URL that starts with %s:// and has no query", strings.Join(schemes, ":// or "))
	case u.Port() != "" && !isPort(u.Port(), 1):
		c.invalid(path, Redact(value), "the port must be between 1 and 65535")
	default:
		return u
	}
	return nil
}

// Redact hides the password in a URL, however malformed the URL is.
func Redact(address string) string {
	at := strings.LastIndex(address, "@")
	if at < 0 {
		return address
	}
	scheme := urlScheme.FindString(address)
	return scheme + "xxxxx" + address[at:]
}

var urlScheme = regexp.MustCompile(`^[a-z0-9]+://`)

// cidr checks an IPv4 range and returns it. It is not valid if it is empty or wrong.
func (c *checker) cidr(path *field.Path, value string) netip.Prefix {
	prefix, err := netip.ParsePrefix(value)
	switch {
	case value == "":
	case err != nil || !prefix.Addr().Is4():
		c.invalid(path, value, "must be an IPv4 range such as 10.244.0.0/16")
	case prefix != prefix.Masked():
		c.invalid(path, value, "must start at the range's first address: %s", prefix.Masked())
	default:
		return prefix
	}
	return netip.Prefix{}
}

func (c *checker) ip(path *field.Path, value string) {
	if _, err := netip.ParseAddr(value); err != nil {
		c.invalid(path, value, "must be an IP address")
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

package dns

import (
	"strings"
	"testing"

	"github.com/coredns/coredns/coremain"

	"slipway.dev/slipway/internal/image"
)

func TestImageTagIsTheLinkedMinor(t *testing.T) {
	_, tag, _ := strings.Cut(image.CoreDNS, ":")
	if minor := strings.Join(strings.Split(coremain.CoreVersion, ".")[:2], "."); tag != minor {
		t.Errorf("CoreDNS %s is linked, but its image is %s", coremain.CoreVersion, image.CoreDNS)
	}
}

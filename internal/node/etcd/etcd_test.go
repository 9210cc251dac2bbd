package etcd

import (
	"strings"
	"testing"

	"go.etcd.io/etcd/api/v3/version"

	"slipway.dev/slipway/internal/image"
)

func TestImageTagIsTheLinkedMinor(t *testing.T) {
	if !strings.HasPrefix(version.Version, image.EtcdTag+".") {
		t.Errorf("etcd %s is linked, but its image is tagged %s", version.Version, image.EtcdTag)
	}
}

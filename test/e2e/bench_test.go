//go:build linux

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"slipway.dev/slipway/internal/testkit/kit"
)

// BenchmarkCreate times `create cluster` from its start to its end, when every node is Ready.
func BenchmarkCreate(b *testing.B) {
	for _, shape := range []struct{ name, controlPlanes, workers string }{{"1+0", "1", "0"}, {"1+2", "1", "2"}} {
		b.Run(shape.name, func(b *testing.B) {
			dir := b.TempDir()
			slipway := func(args ...string) {
				cmd := exec.Command(kit.Slipway(), args...)
				cmd.Env = append(os.Environ(), "SLIPWAY_HOME="+dir, "KUBECONFIG="+filepath.Join(dir, "kubeconfig"), "SUDO_UID=")
				if output, err := cmd.CombinedOutput(); err != nil {
					b.Errorf("slipway %v: %v\n%s", args, err, output)
				}
			}
			cycle := func() time.Duration {
				defer slipway("delete", "cluster", "bench", "--yes")
				began := time.Now()
				slipway("create", "cluster", "bench", "--control-planes", shape.controlPlanes, "--workers", shape.workers)
				return time.Since(began)
			}
			cycle() // The first run of a binary unpacks the images.
			var times []time.Duration
			for b.Loop() {
				times = append(times, cycle())
			}
			slices.Sort(times)
			b.ReportMetric(0, "ns/op") // It would count the deletes too.
			b.ReportMetric(times[0].Seconds(), "min-s")
			b.ReportMetric(times[len(times)/2].Seconds(), "median-s")
			b.ReportMetric(times[len(times)-1].Seconds(), "max-s")
		})
	}
}

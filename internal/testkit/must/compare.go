package must

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// Equal fails the test at once if got differs from want. An empty slice or map equals nil.
func Equal[T any](t testing.TB, what string, got, want T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmp.Options(options), cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// Match is Equal, except that lists of strings may be in any order.
func Match[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	Equal(t, what, got, want, cmpopts.SortSlices(func(a, b string) bool { return a < b }))
}

// Contain fails the test at once unless text has every one of the parts.
func Contain(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"runtime/debug"
	"testing"

	"slipway.dev/slipway/internal/testkit"
	"slipway.dev/slipway/internal/testkit/must"
)

func TestBillOfMaterials(t *testing.T) {
	bill, err := release{"v1.2.3", noon}.describe(&debug.BuildInfo{
		GoVersion: "go1.26.1",
		Main:      debug.Module{Path: "slipway.dev/slipway", Version: "(devel)"},
		Deps: []*debug.Module{
			{Path: "example.com/old", Version: "v2.0.0+incompatible", Sum: "h1:b2xk"},
			{Path: "example.com/replaced", Version: "v1.0.0", Replace: &debug.Module{Path: "example.com/fork", Version: "v1.0.1", Sum: "h1:Zm9yaw=="}},
		},
		Settings: []debug.BuildSetting{{Key: "GOOS", Value: "linux"}},
	}, sha256.Sum256(nil))
	must.Succeed(t, err)
	testkit.Golden(t, "testdata/bill.cdx.json", bill)
}

func TestABillComesFromTheBinary(t *testing.T) {
	r := release{"v1.2.3", noon}
	binary, err := os.ReadFile(os.Args[0])
	must.Succeed(t, err)
	bill, err := r.billOfMaterials(binary)
	must.Succeed(t, err)
	for _, want := range []string{"pkg:golang/github.com/google/uuid@v", fmt.Sprintf("%x", sha256.Sum256(binary))} {
		if !bytes.Contains(bill, []byte(want)) {
			t.Errorf("%s is missing from:\n%s", want, bill)
		}
	}
	if _, err := r.billOfMaterials([]byte("#!/bin/sh\n")); err == nil {
		t.Error("a script got a bill")
	}
}

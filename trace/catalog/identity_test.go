package catalog_test

import (
	"testing"
	"time"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
	"github.com/falsepath/falsepath/trace/catalog"
)

func TestFingerprintCoversConfigurationButNotPasswords(t *testing.T) {
	getFingerprint := func(spec catalog.Spec, limits events.Limits) string {
		identity, err := spec.Identify(trace.Info{Limits: limits})
		if err != nil {
			t.Fatal(err)
		}
		return identity.Fingerprint
	}
	const name = "exec:run --mode a --password first"
	original := getFingerprint(catalog.Spec{Name: name}, events.Limits{})
	if getFingerprint(catalog.Spec{Name: "exec:run --mode a --password second"}, events.Limits{}) != original {
		t.Error("the fingerprint depends on the password")
	}
	if getFingerprint(catalog.Spec{Name: name}, events.Limits{NoPast: true}) == original {
		t.Error("the fingerprint does not depend on the limits")
	}
	for _, spec := range []catalog.Spec{{Name: "exec:run --mode b --password first"}, {Name: name, Setup: "migrate"}, {Name: name, Timeout: time.Minute}} {
		if getFingerprint(spec, events.Limits{}) == original {
			t.Errorf("%+v has the fingerprint of the original spec", spec)
		}
	}
}

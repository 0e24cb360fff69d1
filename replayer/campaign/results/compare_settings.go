package results

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events/redact"
)

// The keys of SettingsFile that identify the tracer.
const (
	tracerKey             = "tracer"
	fingerprintKey        = "tracer_fingerprint"
	againstFingerprintKey = "against_fingerprint"
)

// LegacySettings is implemented by settings that cannot be compared in full with those of a directory without a tracer
// fingerprint.
type LegacySettings interface {
	// ListIncomparableKeys returns the JSON keys to skip.
	ListIncomparableKeys() []string
}

// compareSettings returns an error that names the first key in which the JSON objects stored and current differ. If
// stored has no fingerprint, the tracer is left to be verified by replay. The error never contains a command line.
func compareSettings(storedJSON, currentJSON []byte, settings any) error {
	stored, err := decodeObject(storedJSON)
	if err != nil {
		return fmt.Errorf("%s: %w", SettingsFile, err)
	}
	current, err := decodeObject(currentJSON)
	if err != nil {
		return err
	}
	storedTracer, _ := stored[tracerKey].(string)
	currentTracer, _ := current[tracerKey].(string)
	if stored[fingerprintKey] == nil {
		delete(current, fingerprintKey)
		if legacy, ok := settings.(LegacySettings); ok {
			for _, key := range legacy.ListIncomparableKeys() {
				current[key] = stored[key]
			}
		}
		if redact.TracerLabel(storedTracer) == redact.ProgramPrefix+redact.UnnamedProgram && strings.HasPrefix(currentTracer, redact.ProgramPrefix) {
			current[tracerKey] = storedTracer
		}
	}
	switch key := findDifferentKey(stored, current); key {
	case "":
		return nil
	case tracerKey:
		return fmt.Errorf("%w: %s has %q, but this run has %q", ErrTracerChanged, SettingsFile, redact.TracerLabel(storedTracer), redact.TracerLabel(currentTracer))
	case fingerprintKey:
		return fmt.Errorf("%w: its code, command, setup command, limits or timeout are not those recorded in %s", ErrTracerChanged, SettingsFile)
	case againstFingerprintKey:
		return fmt.Errorf("%w: the reference tracer is not the one recorded in %s", ErrTracerChanged, SettingsFile)
	default:
		return fmt.Errorf("%w (%s differs in %q)", ErrSettingsChanged, SettingsFile, key)
	}
}

func decodeObject(data []byte) (object map[string]any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber() // a seed has 64 bits
	err = decoder.Decode(&object)
	return object, err
}

// findDifferentKey returns a key whose values differ, the tracer's keys first, or "" if there is none.
func findDifferentKey(a, b map[string]any) string {
	for _, key := range slices.Concat([]string{tracerKey, fingerprintKey, againstFingerprintKey}, slices.Sorted(maps.Keys(a)), slices.Sorted(maps.Keys(b))) {
		if !reflect.DeepEqual(a[key], b[key]) {
			return key
		}
	}
	return ""
}

package pg

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
)

// hideInstallations hides the installed programs, and points downloads at a local mirror and an empty cache.
func hideInstallations(t *testing.T, mirror http.HandlerFunc) (home string) {
	server, patterns, cache := httptest.NewServer(mirror), installPatterns, rootCacheDir
	t.Cleanup(func() { server.Close(); installPatterns, rootCacheDir = patterns, cache })
	home = t.TempDir()
	installPatterns, rootCacheDir = []string{home + "/pg/*"}, home+"/cache"
	for name, value := range map[string]string{
		"PATH": home, "HOME": home, "XDG_CACHE_HOME": home, "FALSEPATH_PG_BIN": "", "FALSEPATH_PG_MIRROR": server.URL,
	} {
		t.Setenv(name, value)
	}
	return home
}

func TestMissingPostgresErrorSuggestsInstallation(t *testing.T) {
	hideInstallations(t, http.NotFound)
	_, err := Start(t.Context())
	for _, expected := range []string{"found no Postgres", "HTTP 404", "apt install postgresql", "DSN"} {
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%v does not say %s", err, expected)
		}
	}
}

func TestDownloadRejectsChecksumMismatch(t *testing.T) {
	hideInstallations(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/18.") || !strings.HasSuffix(r.URL.Path, ".tar.gz") {
			t.Errorf("the mirror was asked for %s", r.URL)
		}
		_, _ = w.Write([]byte("another build"))
	})
	if dir, err := findBinDirectory(t.Context()); err == nil || !strings.Contains(err.Error(), "SHA-256 mismatch") {
		t.Errorf("got %q, %v", dir, err)
	}
}

func TestStartUsesNewestInstallationAndReportsItsError(t *testing.T) {
	home := hideInstallations(t, func(http.ResponseWriter, *http.Request) { t.Error("it downloaded") })
	for _, name := range []string{"9/initdb", "9/postgres", "15/initdb", "15/postgres", "16/initdb"} {
		path := filepath.Join(home, "pg", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("#!/bin/sh\necho broken >&2; exit 1"), 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	if err := makeWorldReadable(filepath.Dir(home)); err != nil { // as is done to root's download, for the server's user
		t.Fatal(err)
	}
	if _, err := Start(t.Context()); err == nil || !strings.Contains(err.Error(), "/pg/15: ") || !strings.HasSuffix(err.Error(), "broken") {
		t.Error(err)
	}
	t.Setenv("FALSEPATH_PG_BIN", home+"/pg/16")
	if _, err := Start(t.Context()); !errors.Is(err, events.ErrBadInput) {
		t.Error(err)
	}
}

func TestOutdatedServerOnPATHIsSkipped(t *testing.T) {
	home := hideInstallations(t, http.NotFound)
	for dir, version := range map[string]string{home: "14.11", home + "/pg/16": "16.2"} {
		script := []byte("#!/bin/sh\necho 'postgres (PostgreSQL) " + version + "'")
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(dir+"/initdb", script, 0o700), os.WriteFile(dir+"/postgres", script, 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	if dir, err := findBinDirectory(t.Context()); dir != home+"/pg/16" {
		t.Errorf("got %q, %v", dir, err)
	}
	t.Setenv("FALSEPATH_PG_BIN", home)
	if _, err := findBinDirectory(t.Context()); !errors.Is(err, events.ErrBadInput) {
		t.Errorf("with an outdated FALSEPATH_PG_BIN: %v", err)
	}
}

package pg

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

// getSystemIdentifier starts a cluster, and returns the identifier that initdb gave it.
func getSystemIdentifier(t *testing.T) (identifier int64) {
	t.Helper()
	cluster, err := Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Stop()
	conn, err := Connect(t.Context(), cluster.DSN)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if _, err := conn.Exec(t.Context(), "CREATE TABLE not_in_the_archive ()"); err != nil {
		t.Fatal(err)
	}
	if err := conn.QueryRow(t.Context(), "SELECT system_identifier FROM pg_control_system()").Scan(&identifier); err != nil {
		t.Fatal(err)
	}
	return identifier
}

func setEmptyCacheDirectory(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", filepath.Join(home, "cache"))
	if err := os.Mkdir(filepath.Join(home, "Library"), 0o700); err != nil { // the cache directory's parent on macOS
		t.Fatal(err)
	}
}

func TestStartReusesDataDirectoryAndReplacesUnusableArchive(t *testing.T) {
	binDir, err := findBinDirectory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("FALSEPATH_PG_BIN", binDir)
	setEmptyCacheDirectory(t)
	// The checksum is valid, so only the failure to start the server can reveal the damage.
	if err := newDataCache(binDir).store(make([]byte, 10240)); err != nil {
		t.Fatal(err)
	}
	first := getSystemIdentifier(t)
	if second := getSystemIdentifier(t); second != first {
		t.Errorf("the second cluster has the identifier %d, expected %d from the cache", second, first)
	}
}

func TestDataCacheRejectsUntrustedArchive(t *testing.T) {
	setEmptyCacheDirectory(t)
	cache := newDataCache(t.TempDir())
	for name, damage := range map[string]func() error{
		"truncated":      func() error { return os.Truncate(cache.path, 2) },
		"modified":       func() error { return os.WriteFile(cache.path, []byte("another archive"), 0o600) },
		"world-writable": func() error { return os.Chmod(cache.path, 0o666) },
		"expired":        func() error { return os.Chtimes(cache.path, time.Time{}, time.Now().Add(-2*maxArchiveAge)) },
	} {
		if err := cache.store([]byte("archive")); err != nil {
			t.Fatal(err)
		}
		if err := cache.open().Close(); err != nil {
			t.Fatalf("an intact archive is rejected: %v", err)
		}
		if err := damage(); err != nil {
			t.Fatal(err)
		}
		if cache.open() != nil {
			t.Errorf("the %s archive is accepted", name)
		}
	}
}

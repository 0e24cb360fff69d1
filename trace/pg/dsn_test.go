package pg

import (
	"errors"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/events"
)

func TestReplaceDatabasePreservesOtherParameters(t *testing.T) {
	for dsn, expected := range map[string]string{
		"postgres://u:p%2Fw@h:5/old":                      "postgres://u:p%2Fw@h:5/new",
		"postgresql://h1,h2?sslmode=disable":              "postgresql://h1,h2/new?sslmode=disable",
		"postgres://u@/old?dbname=older&host=/a%20b":      "postgres://u@/new?host=/a%20b",
		"host=h dbname=old password='a b' sslmode=prefer": "host=h dbname=old password='a b' sslmode=prefer dbname=new",
	} {
		if got, err := replaceDatabase(dsn, "new"); got != expected {
			t.Errorf("%s gave %q, %v", dsn, got, err)
		}
	}
	if got, err := replaceDatabase("postgres://h/old?db%6Eame=old", "new"); err == nil {
		t.Errorf("%s still names the old database", got)
	}
}

func TestRedactorMasksEachEncoding(t *testing.T) {
	for dsn, text := range map[string]string{
		"postgres://u:s%40cret@h/db":            "s%40cret s@cret",
		"postgres://h/db?password=s%22cret&a=b": `s%22cret s"cret s\"cret`,
		`host=h password = 's\'c ret' user=u`:   `s\'c ret s'c ret s\\'c ret`,
	} {
		if got := NewRedactor(dsn).Replace(text); strings.Trim(got, "* ") != "" {
			t.Errorf("%s left %s", dsn, got)
		}
	}
	if got := NewRedactor("postgres://u@h:5/db").Replace("u@h:5"); got != "u@h:5" {
		t.Errorf("with no password it gave %s", got)
	}
}

func TestConnectFailsOnOneLineWithoutThePassword(t *testing.T) {
	for dsn, malformed := range map[string]bool{"postgres://u:hunter2@/db?host=" + t.TempDir(): false, "postgres://u:hunter2@[": true} {
		_, err := Connect(t.Context(), dsn)
		if err == nil || errors.Is(err, events.ErrBadInput) != malformed || strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: %v", dsn, err)
		}
	}
}

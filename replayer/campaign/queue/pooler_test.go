//go:build tools

package queue

import (
	"testing"

	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

func TestOpenRefusesPooler(t *testing.T) {
	t.Parallel()
	name, directDSN := createDatabase(t)
	assertRefused(t, pgtest.StartPooler(t, name), ErrPooled)
	openQueueAt(t, directDSN, "1") // would block if the pooler's backend held the migration lock
}

package pg

import (
	"context"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
)

// IsPooled reports whether conn goes through a connection pooler, whose backends other clients share.
// A pooler invents the process ID that it announces in BackendKeyData, whereas a TCP proxy passes on the backend's.
// The check is one read-only simple query: it prepares no statement and changes no session state.
func IsPooled(ctx context.Context, conn *pgconn.PgConn) (bool, error) {
	results, err := conn.Exec(ctx, "SELECT pg_catalog.pg_backend_pid()").ReadAll()
	if err != nil {
		return false, fmt.Errorf("reading the backend's process ID: %w", err)
	}
	backendPID := string(results[0].Rows[0][0])
	return backendPID != strconv.FormatUint(uint64(conn.PID()), 10), nil
}

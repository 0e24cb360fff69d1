package pg

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
)

// serviceFileName is the connection service file in a private cluster's directory. Its presence marks the cluster as
// private, so a child process that has only the DSN treats it as its parent does.
const serviceFileName = "falsepath_service.conf"

// serviceFileText gives a value to each connection parameter that pgx would otherwise read from a PG* variable, apart
// from those in a private cluster's DSN. A service ranks above the environment and below the DSN.
const serviceFileText = `[falsepath]
password=
passfile=/dev/null
application_name=
connect_timeout=0
sslkey=
sslcert=
sslcertmode=allow
sslrootcert=
sslnegotiation=postgres
target_session_attrs=any
timezone=
options=
min_protocol_version=3.0
max_protocol_version=3.0
channel_binding=disable
require_auth=
`

// ParseConfig returns the connection configuration of dsn. PG* variables supply the defaults for a user's server, and
// have no effect on a private cluster. The error never quotes dsn.
func ParseConfig(dsn string) (*pgx.ConnConfig, error) {
	serviceFile, isPrivate := findServiceFile(dsn)
	if isPrivate {
		dsn += "&service=falsepath&servicefile=" + escapePath(serviceFile)
	}
	config, err := pgx.ParseConfig(dsn)
	if err != nil {
		return nil, errMalformedDSN
	}
	for name, value := range config.RuntimeParams {
		if isPrivate && value == "" {
			delete(config.RuntimeParams, name)
		}
	}
	return config, nil
}

// findServiceFile returns the path of the service file if dsn names a private cluster.
func findServiceFile(dsn string) (path string, isPrivate bool) {
	parsed, err := url.Parse(dsn)
	if err != nil {
		return "", false
	}
	path = filepath.Join(parsed.Query().Get("host"), serviceFileName)
	if !filepath.IsAbs(path) {
		return "", false
	}
	_, err = os.Stat(path)
	return path, err == nil
}

// escapePath escapes path for the query of a connection URL, in which libpq does not read a plus sign as a space.
func escapePath(path string) string {
	return strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(path))
}

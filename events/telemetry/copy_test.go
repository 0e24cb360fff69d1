package telemetry

import (
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/falsepath/falsepath/trace/pg/pgtest"
)

// collectorSchemaSQL creates the rows of testdata/rows.csv one year later, and one row before the exported time range.
const collectorSchemaSQL = `
SET timezone = 'Asia/Kolkata';
CREATE TEMP TABLE history (seen_at timestamptz DEFAULT '2025-03-14 09:00Z', stored_at timestamptz GENERATED ALWAYS AS (seen_at) STORED,
	device text DEFAULT 'zürich-1', source text DEFAULT 'poll', full_dump bool DEFAULT true, deleted bool DEFAULT false, port text);
CREATE TEMP TABLE port_history (role text, up bool, LIKE history INCLUDING ALL);
CREATE TEMP TABLE lldp_history (neighbor text, neighbor_port text, LIKE history INCLUDING ALL);
CREATE TEMP TABLE stp_history (vlan int, state text, LIKE history INCLUDING ALL);
CREATE TEMP TABLE mac_history (vlan int, mac macaddr, LIKE history INCLUDING ALL);
CREATE TEMP TABLE lag_history (bundle text, LIKE history INCLUDING ALL);
INSERT INTO port_history (port, role, up) VALUES ('Ethernet1', 'trunk', true), ('Po1', 'trunk', true), ('Ethernet7', 'access', true);
INSERT INTO lldp_history (port, neighbor, neighbor_port) VALUES ('Ethernet1', 'basel-2', 'Ethernet9');
INSERT INTO stp_history (port, vlan, state) VALUES ('Po1', 1200, 'forwarding');
INSERT INTO lag_history (port, bundle) VALUES ('Ethernet1', 'Po1');
INSERT INTO mac_history (port, vlan, mac) VALUES ('Ethernet7', 1200, '3cfd.fe0a.0b01');
INSERT INTO mac_history (seen_at, device, source, full_dump, deleted, port, vlan, mac) VALUES
	('2025-03-14 09:05:42Z', 'zürich-1', 'stream', false, true, NULL, 1200, '3cfd.fe0a.0b01'),
	('2025-03-14 09:05:10.000123Z', 'basel-2', 'stream', false, false, 'Ethernet3', 1200, '3cfd.fe0a.0b02'),
	('2025-03-13 09:00Z', 'basel-2', 'stream', false, false, 'Ethernet3', 1200, '3cfd.fe0a.0b03');
`

func TestDocumentedCopyQueryIsImportable(t *testing.T) {
	query := regexp.MustCompile("(?s)```sql\n(COPY .*?)```").FindStringSubmatch(readTestdata(t, "../../../docs/incidents.md"))
	if query == nil {
		t.Fatal("docs/incidents.md has no COPY query")
	}
	conn, err := pgx.Connect(t.Context(), pgtest.DSN(t))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if _, err := conn.Exec(t.Context(), collectorSchemaSQL); err != nil {
		t.Fatal(err)
	}
	var rows strings.Builder
	if _, err := conn.PgConn().CopyTo(t.Context(), &rows, query[1]); err != nil {
		t.Fatal(err)
	}
	expected := strings.NewReplacer("2024", "2025", "T13", "T09").Replace(sampleReports)
	if actual := formatImport(Options{}, rows.String()); actual != expected {
		t.Errorf("the rows\n%sproduced\n%sexpected\n%s", &rows, actual, expected)
	}
}

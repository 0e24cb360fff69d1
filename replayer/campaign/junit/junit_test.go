package junit

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
)

func TestWriteHasRequiredAttributesAndValidCharacters(t *testing.T) {
	report := &campaign.Report{Tracer: "a\x00\x1b\xff\uffff<&", Queries: 1, Seconds: 1234567.0004567}
	report.Groups = []*results.Group{{Signature: "crash/\x07]]>", Count: 1}}
	path := filepath.Join(t.TempDir(), "junit.xml")
	if err := Write(path, report, campaign.Criteria{}); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := xml.Unmarshal(text, new(suite)); err != nil {
		t.Errorf("the XML is not well-formed: %v\n%s", err, text)
	}
	for _, expected := range []string{
		`tests="2" failures="1" errors="0" skipped="0" time="1234567.000"`, `classname="falsepath" time="0.000"`, `<failure type="crash/`,
	} {
		if !strings.Contains(string(text), expected) {
			t.Errorf("expected %s in\n%s", expected, text)
		}
	}
}

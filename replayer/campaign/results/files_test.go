package results

import (
	"regexp"
	"strings"
	"testing"
)

func TestSignatureFileNamesAreSafeBoundedAndDistinct(t *testing.T) {
	long := "crash/query/" + strings.Repeat("x", 500)
	isSafe := regexp.MustCompile(`^[a-z0-9_-]{1,100}$`)
	seen := map[string]bool{}
	for _, signature := range []string{"crash/a b", "crash/a:b", "crash/A b", "crash/../../x", "crash/\x00é\n", long + "1", long + "2"} {
		name := SignatureFileName(signature)
		if !isSafe.MatchString(name) || seen[name] {
			t.Errorf("signature %q has the unsafe or duplicate file name %q", signature, name)
		}
		seen[name] = true
	}
	if name := SignatureFileName("false_path/path/dst/elsewhere"); name != "false_path-path-dst-elsewhere" {
		t.Errorf("got %q for a signature that is safe already", name)
	}
}

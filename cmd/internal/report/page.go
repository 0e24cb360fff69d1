// Package report writes the HTML page of a trace, a finding, a campaign or a sweep. A name from a trace is escaped, so
// it is never interpreted as markup.
package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"io/fs"
	"strings"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign/bugreport"
)

// Page is one self-contained HTML file. It always has the topology editor.
type Page struct {
	Title   string
	Version string // of falsepath
	Run     *Run
	Cases   []*Case
}

// EditorPage returns a page that has only the topology editor.
func EditorPage() *Page { return &Page{Title: "Topology editor"} }

// GetInitialView returns the name of the view that is shown if the address names none. A campaign with a single finding
// opens on that finding, unless that is a lost success, and a sweep always opens on its curves.
func (p *Page) GetInitialView() string {
	switch {
	case p.Run != nil && (len(p.Cases) != 1 || p.Run.Plot != "" || p.Run.HasOnlyLostSuccesses()):
		return "run"
	case len(p.Cases) > 0:
		return "case"
	}
	return "editor"
}

//go:embed page
var assets embed.FS

// pageView is the data of the page's template.
type pageView struct {
	*Page
	Style    template.CSS
	Script   template.JS
	Policy   string
	Verdicts []events.Verdict
}

// WriteHTML writes the page to w. Its content security policy allows only its own script and style, and no network
// request.
func (p *Page) WriteHTML(w io.Writer) error {
	t, err := template.New("").Funcs(template.FuncMap{"describeVerdict": describeVerdict}).ParseFS(assets, "page/*.html")
	if err != nil {
		return err
	}
	style, script := concatenateAssets("page/*.css"), concatenateAssets("page/*.js")
	policy := "default-src 'none'; img-src data:; style-src " + formatHashSource(style) + "; script-src " + formatHashSource(script)
	return t.ExecuteTemplate(w, "page.html", pageView{p, template.CSS(style), template.JS(script), policy, events.Verdicts})
}

func describeVerdict(verdict events.Verdict) string {
	return bugreport.DescribeSignature(string(verdict))
}

// concatenateAssets joins the embedded files that match pattern, in order of name. The scripts share one scope, and
// none runs before the page has loaded.
func concatenateAssets(pattern string) string {
	var text strings.Builder
	names, _ := fs.Glob(assets, pattern) // fails only for a malformed pattern
	for _, name := range names {
		content, _ := assets.ReadFile(name) // an embedded file is always readable
		text.Write(content)
	}
	return strings.ReplaceAll(text.String(), "\r\n", "\n") // a browser normalizes line endings before it checks the hash
}

// formatHashSource returns the content security policy's source expression that allows the inline text.
func formatHashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

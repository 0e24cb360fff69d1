package bugreport

import (
	"strings"
)

// maxIssueLength is GitHub's limit on the characters of an issue's body. Lengths here are in bytes, which are never
// fewer than characters.
const maxIssueLength = 65_536

const (
	minDiagramLength     = 8_000  // reserved for the diagram before the scenario is quoted
	maxExplanationLength = 16_000 // an explanation lists paths and errors, whose length the tracer chooses
)

// renderIssue returns report.md within maxIssueLength. It truncates a long explanation, refers to the case's file
// if quoting it would leave less than minDiagramLength, and gives the diagram the remaining length.
func renderIssue(view issueView) (string, error) {
	query := *view.Query
	if explanation := strings.Join(query.Explanation, "\n"); len(explanation) > maxExplanationLength {
		query.Explanation = []string{strings.ToValidUTF8(explanation[:maxExplanationLength], ""), "(truncated)"}
	}
	view.Query = &query
	withoutDiagram, err := executeTemplate(view)
	if err != nil {
		return "", err
	}
	if view.Text != "" && len(withoutDiagram) > maxIssueLength-minDiagramLength {
		view.Text = ""
		return renderIssue(view)
	}
	view.Diagram = renderMermaid(view.Timeline, view.Query, maxIssueLength-len(withoutDiagram))
	return executeTemplate(view)
}

func executeTemplate(view issueView) (string, error) {
	var text strings.Builder
	err := markdownTemplate.Execute(&text, view)
	return text.String(), err
}

package console

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events"
)

var (
	tokenPattern  = regexp.MustCompile(`(?:"(?:\\.|[^"\\])*"?|[^\s"])+`) // the last quote may be unclosed
	clausePattern = regexp.MustCompile(` \[([^\]]*)\]`)
)

// completeLine returns the completions of the token at cursor, which counts runes, and the text before and after it.
func (c *Console) completeLine(line string, cursor int) (head string, completions []string, tail string) {
	head, tail = string([]rune(line)[:cursor]), string([]rune(line)[cursor:])
	tokens := tokenPattern.FindAllString(head, -1)
	prefix := ""
	if last := len(tokens) - 1; last >= 0 && strings.HasSuffix(head, tokens[last]) {
		prefix = tokens[last]
		tokens = tokens[:last]
	}
	if len(tokens) > 0 && strings.HasPrefix(tokens[0], "@") {
		tokens = tokens[1:]
	}
	for placeholder := range strings.SplitSeq(getNextPlaceholders(tokens), "|") {
		for _, candidate := range c.listCandidates(placeholder, prefix) {
			if strings.HasPrefix(candidate, prefix) || strings.HasPrefix(candidate, `"`+prefix) {
				completions = append(completions, candidate+textIf(!strings.HasSuffix(candidate, "/"), " "))
			}
		}
	}
	slices.Sort(completions)
	return strings.TrimSuffix(head, prefix), slices.Compact(completions), tail
}

// listCandidates returns the values of placeholder, a token of a usage line. prefix is the part that has been typed.
func (c *Console) listCandidates(placeholder, prefix string) (candidates []string) {
	switch placeholder {
	case "WORD":
		candidates = strings.Fields(events.Join(events.Kinds(), " "))
		for _, command := range commands {
			candidates = append(candidates, command.name())
		}
	case "SWITCH", "HOST":
		for _, name := range c.listDeclaredNames(events.Kind(strings.ToLower(placeholder))) {
			candidates = append(candidates, events.Quote(name))
		}
	case "SWITCH:PORT":
		return c.listPorts()
	case "TABLES":
		return listTableLists(prefix)
	case "VERDICT":
		return strings.Fields(events.Join(events.Verdicts, " "))
	case "FILE", "DIR":
		return listSiblingPaths(prefix)
	case "":
	case strings.ToLower(placeholder): // a keyword
		return []string{placeholder}
	}
	return candidates
}

// getNextPlaceholders returns the alternatives for the token that follows tokens, such as "SWITCH" or "at|expect".
func getNextPlaceholders(tokens []string) string {
	if len(tokens) == 0 {
		return "WORD"
	}
	argumentCount := len(tokens) - 1
	if command := findCommand(tokens[0]); command != nil && argumentCount < command.countMaxArguments() {
		return strings.Trim(strings.Fields(command.args)[argumentCount], "[]")
	}
	verb := findVerb(tokens[0])
	if verb == nil {
		return ""
	}
	usage := strings.ReplaceAll(verb.Usage(), "[:PORT]", "")
	required, _, _ := strings.Cut(usage, " [")
	arguments := strings.Fields(required)[1:]
	if argumentCount < len(arguments) {
		return arguments[argumentCount]
	}
	return getClausePlaceholders(usage, tokens[1+len(arguments):])
}

// getClausePlaceholders is getNextPlaceholders for an input that has all its required arguments. clauseTokens
// follow them.
func getClausePlaceholders(usage string, clauseTokens []string) string {
	var keywords []string
	for _, clause := range clausePattern.FindAllStringSubmatch(usage, -1) {
		var alternatives []string
		isUsed := false
		for alternative := range strings.SplitSeq(clause[1], "|") {
			keyword, value, hasValue := strings.Cut(alternative, " ")
			index := slices.Index(clauseTokens, keyword)
			if hasValue && index >= 0 && index == len(clauseTokens)-1 {
				return value
			}
			isUsed = isUsed || index >= 0
			alternatives = append(alternatives, keyword)
		}
		if !isUsed {
			keywords = append(keywords, alternatives...)
		}
	}
	return strings.Join(keywords, "|")
}

// listPorts returns each port and LAG of the true network as SWITCH:PORT. An imported trace has none.
func (c *Console) listPorts() (ports []string) {
	n, err := c.getNetwork()
	if err != nil {
		return nil
	}
	switchCount, _ := n.Size()
	for switchIndex := range switchCount {
		for position := range n.Switch(switchIndex).PortCount {
			port := n.Port(switchIndex, position)
			ports = append(ports, events.FormatEndpoint(port.Switch, port.Name))
		}
	}
	return ports
}

// listTableLists returns the complete items of prefix, a comma-separated list, followed by each table that they lack.
func listTableLists(prefix string) (lists []string) {
	completeItems := prefix[:strings.LastIndex(prefix, ",")+1]
	for _, name := range events.AllTables.Names() {
		if !slices.Contains(strings.Split(completeItems, ","), name) {
			lists = append(lists, completeItems+name)
		}
	}
	return lists
}

// listSiblingPaths returns the entries of the directory part of prefix, or nil if it cannot be read.
func listSiblingPaths(prefix string) (paths []string) {
	directory, _ := filepath.Split(prefix)
	entries, _ := os.ReadDir(filepath.Clean(directory))
	for _, entry := range entries {
		paths = append(paths, events.Quote(directory+entry.Name()+textIf(entry.IsDir(), "/")))
	}
	return paths
}

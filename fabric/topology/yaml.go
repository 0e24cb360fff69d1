package topology

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/tabindent"
)

const (
	maxValues = 500_000 // keys and values; the target of an alias counts once for each use
	maxTags   = 100     // %TAG directives, for which the parser takes quadratic time
)

// value is a node of a YAML document. The document is parsed but not decoded, because decoding takes quadratic time
// in the keys of a mapping, and loses their order and line numbers.
type value struct{ *yaml.Node }

var missingValue = value{&yaml.Node{}}

func resolveAlias(node *yaml.Node) value {
	if node.Kind == yaml.AliasNode {
		return value{node.Alias}
	}
	return value{node}
}

// parseYAML returns the first document in text, after it checks the limits that bound the cost of traversing it.
func parseYAML(text []byte) (value, error) {
	if bytes.Count(text, []byte("%TAG")) > maxTags {
		return missingValue, fmt.Errorf("it has more than %d %%TAG directives", maxTags)
	}
	var document yaml.Node
	loader, err := yaml.NewLoader(bytes.NewReader(text), yaml.WithPlugin(tabindent.New()))
	if err == nil {
		err = loader.Load(&document)
	}
	if loadErr, ok := errors.AsType[*yaml.LoadError](err); ok {
		return missingValue, wrapLineError(max(loadErr.Mark.Line, 1), errors.New("it is not YAML: "+loadErr.Message))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return missingValue, err
	}
	if len(document.Content) == 0 {
		return missingValue, nil
	}
	root := resolveAlias(document.Content[0])
	return root, root.validate(new(maxValues), 1)
}

// validate subtracts v and its descendants from *remainingValues. It returns an error if that becomes negative, depth
// exceeds maxDepth, or a mapping has a duplicate key.
func (v value) validate(remainingValues *int, depth int) error {
	if depth > maxDepth {
		return wrapLineError(v.Line, errTooDeep)
	}
	*remainingValues--
	if *remainingValues < 0 {
		return fmt.Errorf("with its aliases expanded, it has more than %d values", maxValues)
	}
	keys := map[string]bool{}
	for i, child := range v.Content {
		if key := resolveAlias(child).Value; v.Kind == yaml.MappingNode && i%2 == 0 && key != mergeKey {
			if keys[key] {
				return wrapLineError(child.Line, fmt.Errorf("%.40q is given twice", key))
			}
			keys[key] = true
		}
		if err := resolveAlias(child).validate(remainingValues, depth+1); err != nil {
			return err
		}
	}
	return nil
}

const mergeKey = "<<"

type entry struct{ key, value value }

// entries returns the entries of the mapping v, then those of its merge keys. For a duplicate key, the first entry
// takes precedence. For a sequence, which is how several mappings are merged, it returns the entries of all items.
func (v value) entries() (own []entry) {
	var merged []entry
	for _, item := range v.items() {
		merged = append(merged, item.entries()...)
	}
	if v.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(v.Content, 2) {
			if e := (entry{resolveAlias(pair[0]), resolveAlias(pair[1])}); e.key.Value == mergeKey {
				merged = append(merged, e.value.entries()...)
			} else {
				own = append(own, e)
			}
		}
	}
	return append(own, merged...)
}

func (v value) items() (items []value) {
	if v.Kind == yaml.SequenceNode {
		for _, item := range v.Content {
			items = append(items, resolveAlias(item))
		}
	}
	return items
}

// lookup returns the value of key in the mapping v, or missingValue.
func (v value) lookup(key string) value {
	for _, e := range v.entries() {
		if e.key.Value == key {
			return e.value
		}
	}
	return missingValue
}

// isKindOrNull reports whether v has the given kind, is missing, or is null.
func (v value) isKindOrNull(kind yaml.Kind) bool {
	return v.Kind == kind || v == missingValue || v.ShortTag() == "!!null"
}

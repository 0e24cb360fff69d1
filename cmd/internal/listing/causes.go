package listing

import (
	"github.com/falsepath/falsepath/dag"
	"github.com/falsepath/falsepath/events"
)

// markCauses returns, for each position in history, whether that event is id or one of its ancestors. history must end
// with the step of id. A query stands for its result, if it has one. Only the events' metadata is held in memory.
func markCauses(history events.Stream, id events.ID) ([]bool, error) {
	var metas []events.Meta
	for e, err := range history {
		if err != nil {
			return nil, err
		}
		metas = append(metas, *e.Meta())
	}
	marked := make([]bool, len(metas))
	input := events.ID{Input: id.Input}
	result := events.ID{Input: id.Input, Class: events.ResultClass}
	for i, meta := range metas {
		marked[i] = meta.ID == id || id == input && meta.ID == result || id == result && meta.ID == input
	}
	dag.NewGraph(metas, func(meta *events.Meta) *events.Meta { return meta }).MarkAncestors(marked)
	return marked, nil
}

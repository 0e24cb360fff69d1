package campaign_test

import (
	"reflect"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/replayer/campaign"
	"github.com/falsepath/falsepath/replayer/campaign/results"
)

func TestCriteriaDecideWhetherARunPasses(t *testing.T) {
	graded := campaign.Stats{Queries: 4, Verdicts: map[events.Verdict]int{events.Success: 1, events.FalsePath: 1, events.Degenerate: 2}}
	newGroup, knownGroup := &results.Group{Count: 1}, &results.Group{Count: 1, Known: true}
	for name, test := range map[string]struct {
		criteria campaign.Criteria
		stats    campaign.Stats
		group    *results.Group
		expected error
	}{
		"no query":         {campaign.Criteria{}, campaign.Stats{}, knownGroup, campaign.ErrNoQuery},
		"known group":      {campaign.Criteria{MinSuccess: 0.5}, graded, knownGroup, nil},
		"new group":        {campaign.Criteria{}, graded, newGroup, campaign.ErrFailures},
		"low success rate": {campaign.Criteria{MinSuccess: 0.6}, graded, knownGroup, &campaign.SuccessRateError{Rate: 0.5, Minimum: 0.6}},
		"expected verdict": {campaign.Criteria{Expect: events.FalsePath}, graded, newGroup, nil},
		"missing verdict":  {campaign.Criteria{Expect: events.Crash}, graded, knownGroup, &campaign.MissingVerdictError{Expected: events.Crash}},
	} {
		actual := test.criteria.Check(&test.stats, &results.Findings{Groups: []*results.Group{test.group}})
		if !reflect.DeepEqual(actual, test.expected) {
			t.Errorf("%s: got %v, expected %v", name, actual, test.expected)
		}
	}
}

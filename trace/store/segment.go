package store

import (
	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/trace"
)

const (
	// minSegmentQuestions is the minimum number of questions in a segment, other than the last of a script.
	minSegmentQuestions = 16
	// pairsPerRow is how many pairs of a question and a row version a join rejects in the time that one row is copied.
	pairsPerRow = 8
)

// measureSegment returns the size of the segment that starts at steps[0]. A join pairs each question with every version
// of a row in its segment, so a short segment is cheap to answer. But each segment scans the timelineCount existing
// timelines, so it takes at least that many facts and questions, unless the pairs of one row would cost more.
func measureSegment(steps []trace.Step, timelineCount int) (stepCount, factCount int) {
	questionCount := 0
	versions := versionCounter{counts: map[versionKey]int{}}
	for i, step := range steps {
		if step.Report != nil {
			factCount += len(step.Report.Facts)
			if questionCount > 0 { // no question reads a version that was replaced before the first
				versions.addReport(step.Report)
			}
			continue
		}
		questionCount++
		isAmortized := factCount+questionCount >= timelineCount || questionCount*versions.maxCount >= pairsPerRow*timelineCount
		if questionCount >= minSegmentQuestions && isAmortized {
			return i + 1, factCount
		}
	}
	return len(steps), factCount
}

// versionCounter estimates the greatest number of versions that some reports give one row.
type versionCounter struct {
	counts   map[versionKey]int
	maxCount int
}

type versionKey struct {
	switchName string
	key        events.Key
}

// addReport counts report for its last row only, which is sufficient to notice a row that most reports contain.
func (c *versionCounter) addReport(report *events.Report) {
	if len(report.Facts) > 0 {
		key := versionKey{report.Switch, report.Facts[len(report.Facts)-1].Key()}
		c.counts[key]++
		c.maxCount = max(c.maxCount, c.counts[key])
	}
}

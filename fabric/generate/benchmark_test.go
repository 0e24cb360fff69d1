package generate_test

import (
	"strconv"
	"testing"

	"github.com/falsepath/falsepath/events"
	"github.com/falsepath/falsepath/fabric/generate"
)

// BenchmarkTrace reports the time to generate and simulate one input, for the capabilities of each model version.
func BenchmarkTrace(b *testing.B) {
	for modelVersion := range int64(events.ModelVersion + 1) {
		b.Run("model"+strconv.FormatInt(modelVersion, 10), func(b *testing.B) {
			config := generate.DefaultConfig()
			config.Limits = events.NewModelLimits(modelVersion)
			inputCount := 0
			for seed := uint64(0); b.Loop(); seed++ {
				for e, err := range generate.Trace(&config, seed).Events {
					if err != nil {
						b.Fatal(err)
					}
					if e.Input != nil {
						inputCount++
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(inputCount), "ns/input")
		})
	}
}

// BenchmarkBuildFabric measures the inputs before the first report, for a fabric in which most links are LAGs.
func BenchmarkBuildFabric(b *testing.B) {
	for _, switchCount := range []int{700, 7000} {
		for _, shape := range []generate.Shape{generate.Random, generate.LeafSpine} {
			b.Run(string(shape)+"/"+strconv.Itoa(switchCount), func(b *testing.B) {
				config := generate.DefaultConfig()
				config.Limits = events.NewModelLimits(events.ModelVersion)
				config.Fabric = generate.Fabric{Shape: &shape, Switches: &switchCount, Hosts: new(20), LAGs: new(0.6)}
				for b.Loop() {
					for e, err := range generate.Trace(&config, 1).Events {
						if err != nil {
							b.Fatal(err)
						}
						if e.Arrival != nil {
							break
						}
					}
				}
			})
		}
	}
}

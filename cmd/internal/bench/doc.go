// Package bench holds the benchmarks of docs/performance.md, and the reference implementations that they compare against.
package bench

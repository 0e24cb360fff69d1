package results

import (
	"cmp"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/falsepath/falsepath/events/redact"
	"github.com/falsepath/falsepath/replayer/files"
)

// MergeFindings adds the findings of shards, keyed by their output directories, and copies below dir the cases that an
// unsharded run from firstSeed would have kept. The first cases of a group are among the first cases of their own
// shards, so none is missing.
func (f *Findings) MergeFindings(dir string, firstSeed uint64, shards map[string]*Findings) error {
	compareTrials := func(a, b uint64) int { return cmp.Compare(a-firstSeed, b-firstSeed) }
	var cases []*Finding
	isNew := map[string]bool{} // by signature: one shard's known cases must not hide another shard's finding
	for _, shardDir := range slices.Sorted(maps.Keys(shards)) {
		shard := shards[shardDir]
		for _, shardGroup := range shard.Groups {
			group := f.EnsureGroup(shardGroup.Signature)
			group.Seeds = slices.Compact(slices.SortedFunc(slices.Values(append(group.Seeds, shardGroup.Seeds...)), compareTrials))
			group.Reason = cmp.Or(group.Reason, shardGroup.Reason)
			group.Count += shardGroup.Count
			isNew[group.Signature] = isNew[group.Signature] || !shardGroup.Known
			group.Known = !isNew[group.Signature]
		}
		for _, finding := range shard.Findings {
			finding.Dir = FindingDir(shardDir, finding.Signature, finding.Seed)
			cases = append(cases, finding)
		}
	}
	for _, group := range f.Groups {
		if group.Reason == "" && !group.Known { // else later failures were saved too, to be matched with the known cases
			group.Seeds = group.Seeds[:min(len(group.Seeds), GetCaseLimit(group.Signature))]
		}
	}
	slices.SortStableFunc(cases, func(a, b *Finding) int {
		return cmp.Or(compareTrials(a.Seed, b.Seed), strings.Compare(a.Signature, b.Signature))
	})
	// Each shard finds the same regressions of known cases.
	cases = slices.CompactFunc(cases, func(a, b *Finding) bool { return a.Seed == b.Seed && a.Signature == b.Signature })
	for _, finding := range cases {
		if !slices.Contains(f.EnsureGroup(finding.Signature).Seeds, finding.Seed) || f.HasDuplicate(finding) {
			continue
		}
		targetDir := FindingDir(dir, finding.Signature, finding.Seed)
		if err := copyFindingDir(finding.Dir, targetDir); err != nil {
			return err
		}
		finding.Dir = targetDir
		f.Findings = append(f.Findings, finding)
	}
	return nil
}

// copyFindingDir copies a finding's files from sourceDir to targetDir. If they contain the tracer's command line, the
// copies omit it.
func copyFindingDir(sourceDir, targetDir string) error {
	tracer := readTracerWithCommand(sourceDir)
	return fs.WalkDir(os.DirFS(sourceDir), ".", func(name string, entry fs.DirEntry, err error) error {
		source, target := filepath.Join(sourceDir, name), filepath.Join(targetDir, name)
		switch {
		case err != nil:
			return files.WrapPathError(source, err)
		case entry.IsDir():
			return os.MkdirAll(target, 0o777)
		case !entry.Type().IsRegular() || temporaryFileName.MatchString(entry.Name()):
			return nil
		case name == StatsFile:
			return copyStats(sourceDir, targetDir)
		case tracer != "" && name == MarkdownFile:
			return copyRedactedText(source, target, tracer)
		case tracer != "" && files.HasSupportedExtension(name):
			return copyRedactedTrace(source, target)
		}
		return copyFile(source, target)
	})
}

func copyStats(sourceDir, targetDir string) error {
	stats, err := ReadStats(sourceDir)
	if stats == nil {
		return err
	}
	stats.Dir = targetDir
	return files.WriteJSON(filepath.Join(targetDir, StatsFile), stats)
}

func copyRedactedTrace(source, target string) error {
	t, err := OpenTrace(source)
	if err != nil {
		return err
	}
	return files.Write(target, t)
}

func copyRedactedText(source, target, tracer string) error {
	text, err := os.ReadFile(source)
	if err != nil {
		return files.WrapPathError(source, err)
	}
	labeled := strings.ReplaceAll(string(text), tracer, redact.TracerLabel(tracer))
	return files.WriteText(target, redact.ForTracer(tracer).Redact(labeled))
}

func copyFile(source, target string) error {
	reader, err := os.Open(source)
	if err != nil {
		return files.WrapPathError(source, err)
	}
	defer reader.Close()
	return files.Create(target, func(w io.Writer) error {
		_, err := io.Copy(w, reader)
		return err
	})
}

package pg

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// maxArchiveAge bounds how long an archive is used. initdb records the system's collations, which can change without
// a change to the Postgres binaries.
const maxArchiveAge = 24 * time.Hour

// dataCache stores a tar archive of the data directory that initdb creates, because extracting it is several times
// faster than initdb. The file is the archive followed by its CRC-32. Every failure is treated as a cache miss.
type dataCache struct {
	path string // empty if the user has no cache directory
}

// newDataCache returns the current user's cache for the Postgres build in binDir.
func newDataCache(binDir string) dataCache {
	cacheDir, err := os.UserCacheDir()
	if err != nil {
		return dataCache{}
	}
	info, err := os.Stat(cacheDir)
	if errors.Is(err, fs.ErrNotExist) {
		info, err = os.Stat(filepath.Dir(cacheDir))
	}
	if err != nil || !isOwnedByCurrentUser(info) { // under sudo, HOME may be another user's
		return dataCache{}
	}
	key := sha256.New()
	fmt.Fprintln(key, supervisorScript) // it has initdb's arguments
	for _, path := range []string{filepath.Join(binDir, "initdb"), filepath.Join(binDir, "postgres"), "/usr/lib/locale"} {
		if info, err := os.Stat(path); err == nil {
			resolvedPath, _ := filepath.EvalSymlinks(path)
			fmt.Fprintln(key, resolvedPath, info.Size(), info.ModTime().UnixNano())
		}
	}
	return dataCache{filepath.Join(cacheDir, "falsepath", "initdb", fmt.Sprintf("%.12x.tar", key.Sum(nil)))}
}

func isOwnedByCurrentUser(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}

func isExpired(info fs.FileInfo) bool { return time.Since(info.ModTime()).Abs() > maxArchiveAge }

// open returns the archive, or nil if it is absent, expired, damaged or writable by another user.
func (c dataCache) open() *os.File {
	file, err := os.Open(c.path)
	if err != nil {
		return nil
	}
	info, err := file.Stat()
	if err != nil || !isOwnedByCurrentUser(info) || info.Mode()&0o022 != 0 || isExpired(info) || !hasValidChecksum(file, info.Size()) {
		_ = file.Close()
		return nil
	}
	return file
}

// hasValidChecksum reports whether the last bytes of file are the CRC-32 of the rest. It does not move the file offset.
func hasValidChecksum(file *os.File, size int64) bool {
	archiveSize := size - crc32.Size
	expected := make([]byte, crc32.Size)
	if _, err := file.ReadAt(expected, archiveSize); err != nil {
		return false
	}
	checksum := crc32.NewIEEE()
	_, err := io.Copy(checksum, io.NewSectionReader(file, 0, archiveSize))
	return err == nil && bytes.Equal(checksum.Sum(nil), expected)
}

// store replaces the archive atomically, and deletes the expired files of the cache.
func (c dataCache) store(archive []byte) error {
	dir := filepath.Dir(c.path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && isExpired(info) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	file, err := os.CreateTemp(dir, "partial-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(binary.BigEndian.AppendUint32(archive, crc32.ChecksumIEEE(archive)))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), c.path)
}

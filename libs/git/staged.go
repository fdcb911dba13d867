package git

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"strconv"
)

// Staged returns the files in an index file of version 2 or 3, as gitformat-index(5) describes it, in a repository with
// IDs like the one given. It reports false for any other file, and for an index that keeps some of its paths elsewhere.
// It is for one that git itself should not be shown.
func Staged(index []byte, like string) (files Files, ok bool) {
	const header, stat, extended = 12, 40, 0x4000
	id := newHash(like).Size()
	if len(index) < header+id || string(index[:7]) != "DIRC\x00\x00\x00" || index[7] != 2 && index[7] != 3 {
		return nil, false
	}
	rest, files := index[header:len(index)-id], Files{}
	for range binary.BigEndian.Uint32(index[8:]) {
		start := stat + id + 2
		if len(rest) < start+2 {
			return nil, false
		}
		if binary.BigEndian.Uint16(rest[start-2:])&extended != 0 {
			start += 2
		}
		length := bytes.IndexByte(rest[start:], 0)
		padded := (start + length + 8) &^ 7
		if length < 0 || padded > len(rest) {
			return nil, false
		}
		mode := Mode(strconv.FormatUint(uint64(binary.BigEndian.Uint32(rest[24:])), 8))
		files[string(rest[start:start+length])] = Entry{mode, hex.EncodeToString(rest[stat : stat+id])}
		rest = rest[padded:]
	}
	for len(rest) >= 8 && 'A' <= rest[0] && rest[0] <= 'Z' { // Only these extensions are optional.
		size := uint64(binary.BigEndian.Uint32(rest[4:]))
		if size > uint64(len(rest)-8) {
			return nil, false
		}
		rest = rest[8+size:]
	}
	if len(rest) > 0 {
		return nil, false
	}
	return files, true
}

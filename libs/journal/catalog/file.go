package catalog

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"hash/crc32"
	"os"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
)

// worthSaving is how many reads take about as long as writing the file does.
const worthSaving = 64

// saved is a catalog on disk. It is only a cache: one that cannot be read, or whose record is no longer in the stream,
// is ignored.
type saved struct {
	// Anchor is the stream's last record once all the rest was known.
	Anchor            uint64
	Digest            contracts.Digest
	Counted, Position uint64
	Entries           []*Entry
}

func (c *Catalog) load(ctx context.Context) {
	var s saved
	data, _ := os.ReadFile(c.file)
	sum, content := data[:min(len(data), crc32.Size)], data[min(len(data), crc32.Size):]
	whole := bytes.Equal(sum, checksum(content)) && gob.NewDecoder(bytes.NewReader(content)).Decode(&s) == nil
	if !whole || s.Anchor == 0 {
		s = saved{}
	} else if r, _, _ := c.log.At(ctx, s.Anchor); contracts.DigestOf(r.Data) != s.Digest {
		s = saved{}
	}
	c.restore(s)
}

func (c *Catalog) restore(s saved) {
	clear(c.running)
	c.counted, c.position = s.Counted, s.Position
	c.sorted, c.entries = s.Entries, make(map[string]*Entry, len(s.Entries))
	for _, e := range s.Entries {
		c.entries[e.Mission] = e
	}
}

func checksum(content []byte) []byte {
	return binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(content))
}

func (c *Catalog) save(ctx context.Context) {
	c.unsaved, c.saved = 0, time.Now()
	if c.file == "" {
		return
	}
	extent, err := c.log.Extent(ctx)
	if err != nil {
		return
	}
	var content bytes.Buffer
	last, found, _ := c.log.At(ctx, extent.Last)
	state := saved{extent.Last, contracts.DigestOf(last.Data), c.counted, c.position, c.sorted}
	if found && gob.NewEncoder(&content).Encode(state) == nil {
		_ = disk.Write(c.file, append(checksum(content.Bytes()), content.Bytes()...)) // Without it, more is read.
	}
}

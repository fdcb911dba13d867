package text

// Capture is a writer that keeps the start and the end of a stream in bounded memory.
type Capture struct {
	// Limit is how many bytes to keep.
	Limit      int
	head, tail []byte
	total      int64
}

func (c *Capture) Write(p []byte) (int, error) {
	half := c.Limit / 2
	c.total += int64(len(p))
	n := min(len(p), half-len(c.head))
	c.head, c.tail = append(c.head, p[:n]...), append(c.tail, p[n:]...)
	if len(c.tail) > 2*half {
		c.tail = c.tail[:copy(c.tail, c.tail[len(c.tail)-half:])]
	}
	return len(p), nil
}

// String returns the raw bytes kept, with a marker where some were dropped.
func (c *Capture) String() string { return c.Ends(c.Limit) }

// Ends is String with a lower limit.
func (c *Capture) Ends(limit int) string {
	kept := string(c.head) + string(c.tail)
	limit = min(limit, c.Limit)
	if c.total <= int64(limit) {
		return kept
	}
	head, tail := kept[:runeStart(kept, limit/2)], kept[runeStart(kept, len(kept)-limit/2):]
	return head + gap(c.total-int64(len(head)+len(tail))) + tail
}

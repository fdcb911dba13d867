package secret

import (
	"bytes"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// wideEncoding returns the encoding of a file in UTF-16 or UTF-32, with or without a byte-order mark, or else nil.
// A file of settings starts with ASCII, so its first zero bytes tell.
func wideEncoding(content []byte) encoding.Encoding {
	starts := func(mark string) bool { return bytes.HasPrefix(content, []byte(mark)) }
	if len(content) < 4 {
		return nil
	}
	switch {
	case starts("\xff\xfe\x00\x00"), string(content[1:4]) == "\x00\x00\x00":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case starts("\x00\x00"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case starts("\xff\xfe"), content[1] == 0 && content[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case starts("\xfe\xff"), content[0] == 0 && content[2] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// widen also holds each value as a wide file has it, and as that appears in JSON. Its label is as wide, so that what
// is printed of the file can still be decoded.
func (h *Held) widen(wide encoding.Encoding) {
	for _, v := range h.values {
		// Zero bytes at either end are left out, since a tool that works by lines may cut them off.
		encode := func(plain []byte) []byte {
			encoded, _ := wide.NewEncoder().Bytes(plain) // Any text has a wide form.
			return bytes.Trim(encoded, "\x00")
		}
		text := encode(v.text)
		shown := value{bytes.ReplaceAll(text, []byte{0}, []byte("^@")), v.label} // As cat -v prints it.
		h.values = append(h.values, value{text, encode(v.label)}, value{text, v.label}.inJSON(), shown)
	}
}

package pack

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"slices"
	"strings"
	"time"
)

// Archive returns the pack as a tar.gz, under a folder of its name. The same files give the same bytes.
func (p *Pack) Archive() []byte { return p.archive(gzip.DefaultCompression) }

// Stored is Archive without the time that compression takes.
func (p *Pack) Stored() []byte { return p.archive(gzip.NoCompression) }

func (p *Pack) archive(level int) []byte {
	var out bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&out, level)
	w := tar.NewWriter(zipped)
	for _, f := range p.Files { // The names have been checked, and memory does not fail.
		_ = w.WriteHeader(&tar.Header{
			Name: p.Name + "/" + f.Name, Mode: int64(f.mode()), Size: int64(len(f.Content)),
			ModTime: time.Unix(0, 0), Format: tar.FormatPAX,
		})
		_, _ = w.Write(f.Content)
	}
	_ = errors.Join(w.Close(), zipped.Close())
	return out.Bytes()
}

// maxHeaders is the room for all that an archive holds besides its files' contents.
const maxHeaders = 64 << 20

// FromArchive reads a tar.gz, whose files may all lie under one folder. It refuses a file before it reads it.
func FromArchive(r io.Reader) (*Pack, error) {
	zipped, err := gzip.NewReader(r)
	if err != nil {
		return nil, unreadable(err)
	}
	stream := &io.LimitedReader{R: zipped, N: maxHeaders}
	var files []File
	var room room
	for in := tar.NewReader(stream); ; {
		header, err := in.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if stream.N == 0 {
			return nil, invalid("its headers are over the limit of %d MiB", maxHeaders>>20)
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return nil, unreadable(err)
		}
		name := strings.TrimPrefix(header.Name, "./")
		switch header.Typeflag {
		case tar.TypeXGlobalHeader:
		case tar.TypeDir:
			if name != "" && name != "." {
				err = checkName(strings.TrimSuffix(name, "/"))
			}
		case tar.TypeReg:
			if err := room.admit(name, header.Size); err != nil {
				return nil, err
			}
			stream.N += header.Size
			content, err := io.ReadAll(in)
			if err != nil {
				return nil, unreadable(err)
			}
			files = append(files, File{name, header.Mode&0o100 != 0, content})
		default:
			err = invalid("%.200q is a link or a special file; a pack holds only files", name)
		}
		if err != nil {
			return nil, err
		}
	}
	if _, err := io.Copy(io.Discard, stream); err != nil || stream.N == 0 { // The checksum is at the end.
		return nil, unreadable(errors.Join(err, errors.New("its end is wrong")))
	}
	return assemble(unwrapped(files))
}

func unreadable(err error) error { return invalid("it is not a whole tar.gz: %v", err) }

func unwrapped(files []File) []File {
	if len(files) > 1 { // macOS's tar puts the top folder's attributes first.
		if top, ok := strings.CutPrefix(files[0].Name, "._"); ok && strings.HasPrefix(files[1].Name, top+"/") {
			files = files[1:]
		}
	}
	if len(files) == 0 {
		return nil
	}
	top, _, _ := strings.Cut(files[0].Name, "/")
	if !slices.ContainsFunc(files, func(f File) bool { return !strings.HasPrefix(f.Name, top+"/") }) {
		for i := range files {
			files[i].Name = files[i].Name[len(top)+1:]
		}
	}
	return files
}

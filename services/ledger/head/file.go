package head

import (
	"context"
	"os"

	"github.com/r1/r1/libs/disk"
)

// File is a Place on this machine.
type File string

func (f File) String() string { return string(f) }

// Load implements Place.
func (f File) Load(context.Context) ([]byte, error) { return os.ReadFile(string(f)) }

// Save implements Place.
func (f File) Save(_ context.Context, note []byte, durable bool) error {
	file, err := os.OpenFile(string(f), os.O_WRONLY, 0)
	if err == nil {
		defer file.Close()
	}
	if durable || err != nil {
		return disk.Write(string(f), note)
	}
	_, err = file.Write(note)
	return err
}

package graph

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/canonical"
	"github.com/r1/r1/libs/text"
)

// Fault is something wrong at a dotted path in a skill.
type Fault struct{ Code, Path, Message, Hint string }

// Position is a place in a file, counted from 1.
type Position struct{ Line, Column int }

// Document is a skill's file, read.
type Document struct {
	// Skill is nil if the file's syntax is wrong. Otherwise it holds what could be read.
	Skill *Skill
	// Tree is all of the JSON, Canonical its RFC 8785 form, and Hash the digest of that.
	Tree      Record
	Canonical []byte
	Hash      contracts.Digest
	Faults    []Fault

	positions func() map[string]Position
}

// maxBytes limits a skill's file.
const maxBytes = 16 << 20

// Parse reads a skill, as HCL if its name says so.
func Parse(name string, data []byte) *Document {
	d := &Document{positions: func() map[string]Position { return nil }}
	if len(data) > maxBytes {
		return d.fail(Position{1, 1}, fmt.Sprintf("the file is over the limit of %d MiB", maxBytes>>20))
	}
	data = []byte(text.Decode(data))
	if strings.HasSuffix(name, ".hcl") {
		data = d.fromHCL(name, data)
		if data == nil {
			return d
		}
	} else {
		d.positions = sync.OnceValue(func() map[string]Position { return positionsIn(data) })
	}
	tree, err := Decode(data)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return d.fail(positionAt(data, int(syntax.Offset)), err.Error())
	}
	d.Tree, _ = tree.(Record)
	if err != nil || d.Tree == nil {
		return d.fail(positionAt(data, len(data)), "the file does not hold one whole JSON object")
	}
	skill := &Skill{}
	d.fill(reflect.ValueOf(skill).Elem(), d.Tree, make(trail, 0, 32))
	form, err := canonical.Form(data)
	if err != nil {
		return d.fail(Position{1, 1}, fmt.Sprint("the JSON has no canonical form: ", err))
	}
	d.Canonical, d.Hash, d.Skill = form, contracts.DigestOf(form), skill
	return d
}

func (d *Document) fail(at Position, message string) *Document {
	d.Faults = []Fault{{"syntax", "", message, "correct the file's syntax"}}
	d.positions = func() map[string]Position { return map[string]Position{"": at} }
	return d
}

// Where returns the position of a path, or of the nearest thing that holds it.
func (d *Document) Where(path string) Position {
	for {
		if at, ok := d.positions()[path]; ok {
			return at
		}
		if path == "" {
			return Position{1, 1}
		}
		path = path[:max(0, strings.LastIndexByte(path, '.'))]
	}
}

// At returns what the JSON has at some keys, or nil.
func (d *Document) At(keys ...string) Value {
	var v Value = d.Tree
	for _, key := range keys {
		record, _ := v.(Record)
		v = record[key]
	}
	return v
}

// Below returns the path of an item of a list.
func Below(path string, index int) string { return path + "." + strconv.Itoa(index) }

func positionAt(data []byte, offset int) Position {
	before := data[:min(offset, len(data))]
	return Position{1 + bytes.Count(before, []byte("\n")), len(before) - bytes.LastIndexByte(before, '\n')}
}

// positionsIn finds where each value of some valid JSON starts.
func positionsIn(data []byte) map[string]Position {
	found, in := map[string]Position{}, jsontext.NewDecoder(bytes.NewReader(data), jsontext.AllowInvalidUTF8(true))
	at, counted := Position{1, 1}, 0
	for {
		start := len(data) - len(bytes.TrimLeft(data[in.InputOffset():], " \t\r\n:,"))
		for ; counted < start; counted++ {
			at.Column++
			if data[counted] == '\n' {
				at = Position{at.Line + 1, 1}
			}
		}
		token, err := in.ReadToken()
		if err != nil {
			return found
		}
		// A member's name has the path of its value, which then takes its place.
		if kind := token.Kind(); kind != '}' && kind != ']' {
			found[strings.Join(slices.Collect(in.StackPointer().Tokens()), ".")] = at
		}
	}
}

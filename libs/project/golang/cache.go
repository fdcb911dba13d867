package golang

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/r1/r1/libs/project"
)

// seed speaks the protocol of GOCACHEPROG, which Go has since 1.24. It keeps the cache in Go's own layout, so that
// later checkouts use it with no program between.
var seed = &project.Seed{
	Manifest: "go.mod",
	Variable: "GOCACHEPROG",
	Locate:   locateCache,
	Serve:    func(dir string) http.Handler { return buildCache(dir) },
	Keep:     func(dir, url string, in io.Reader, out io.Writer) error { return buildCache(dir).keep(url, in, out) },
}

func locateCache(m *project.Machine) string {
	caches := cmp.Or(m.Vars["XDG_CACHE_HOME"], m.Home+"/.cache")
	if runtime.GOOS == "darwin" {
		caches = m.Home + "/Library/Caches"
	}
	return cmp.Or(m.Vars["GOCACHE"], caches+"/go-build")
}

// buildCache is the folder of one. An action's ID is a hash of all its inputs, so only whoever has those can name it.
type buildCache string

const (
	idSize       = 32
	entryFormat  = "v1 %x %x %20d %20d\n"
	outputHeader = "Output-Id"
)

// cacheRequest and cacheReply are the messages of the protocol. A request with a BodySize is followed by its body.
type cacheRequest struct {
	ID                 int64
	Command            string
	ActionID, OutputID []byte
	BodySize           int64
	body               []byte
}

type cacheReply struct {
	ID            int64
	KnownCommands []string `json:",omitempty"`
	Err           string   `json:",omitempty"`
	Miss          bool     `json:",omitempty"`
	OutputID      []byte   `json:",omitempty"`
	Size          int64    `json:",omitempty"`
	DiskPath      string   `json:",omitempty"`
}

func (c buildCache) file(id []byte, kind string) string {
	return filepath.Join(string(c), hex.EncodeToString(id[:1]), hex.EncodeToString(id)+"-"+kind)
}

func (c buildCache) get(action []byte) cacheReply {
	miss := cacheReply{Miss: true}
	if len(action) != idSize {
		return miss
	}
	entry, _ := os.ReadFile(c.file(action, "a")) // One that is missing does not parse.
	var found cacheReply
	_, err := fmt.Sscanf(string(entry), "v1 %x %x %d", new([]byte), &found.OutputID, &found.Size)
	if err != nil || len(found.OutputID) != idSize {
		return miss
	}
	found.DiskPath = c.file(found.OutputID, "d")
	if info, err := os.Stat(found.DiskPath); err != nil || !info.Mode().IsRegular() || info.Size() != found.Size {
		return miss
	}
	return found
}

func (c buildCache) put(action, output []byte, body io.Reader) (cacheReply, error) {
	if len(action) != idSize || len(output) != idSize {
		return cacheReply{}, errors.New("an ID has the wrong size")
	}
	size, err := writeWhole(c.file(output, "d"), body)
	if err != nil {
		return cacheReply{}, err
	}
	entry := fmt.Appendf(nil, entryFormat, action, output, size, time.Now().UnixNano())
	_, err = writeWhole(c.file(action, "a"), bytes.NewReader(entry))
	return cacheReply{OutputID: output, Size: size, DiskPath: c.file(output, "d")}, err
}

// writeWhole writes a file that several go commands may want at once.
func writeWhole(path string, content io.Reader) (size int64, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return 0, err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "new-")
	if err != nil {
		return 0, err
	}
	size, err = io.Copy(file, content)
	if err := errors.Join(err, file.Close()); err != nil {
		return 0, errors.Join(err, os.Remove(file.Name()))
	}
	return size, os.Rename(file.Name(), path)
}

// ServeHTTP answers with the output of the action that the path names.
func (c buildCache) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	action, _ := hex.DecodeString(r.URL.Path) // Anything else names no action.
	found := c.get(action)
	file, err := os.Open(found.DiskPath)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	defer file.Close()
	w.Header().Set(outputHeader, hex.EncodeToString(found.OutputID))
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, file)
}

// fetch copies an action's output from a URL, if that has it.
func (c buildCache) fetch(client *http.Client, url string, action []byte) cacheReply {
	miss := cacheReply{Miss: true}
	response, err := client.Get(url + hex.EncodeToString(action)) //nolint:noctx // The go command ends this process.
	if err != nil {
		return miss
	}
	defer response.Body.Close()
	output, _ := hex.DecodeString(response.Header.Get(outputHeader)) // A miss has none, which put refuses.
	found, err := c.put(action, output, response.Body)
	if err != nil {
		return miss
	}
	return found
}

// keep answers one go command, which asks for several things at once.
func (c buildCache) keep(url string, in io.Reader, out io.Writer) error {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: runtime.NumCPU()}} // It must use no proxy.
	var writing sync.Mutex
	send := func(reply cacheReply) {
		writing.Lock()
		defer writing.Unlock()
		_ = json.NewEncoder(out).Encode(reply) // If the go command has gone, its requests end too.
	}
	send(cacheReply{KnownCommands: []string{"get", "put"}})

	var answering sync.WaitGroup
	defer answering.Wait()
	for requests := json.NewDecoder(in); ; {
		var request cacheRequest
		err := requests.Decode(&request)
		if err == nil && request.BodySize > 0 {
			err = requests.Decode(&request.body)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		answering.Go(func() { send(c.answer(request, client, url)) })
	}
}

func (c buildCache) answer(request cacheRequest, client *http.Client, url string) (reply cacheReply) {
	if request.Command == "put" {
		var err error
		if reply, err = c.put(request.ActionID, request.OutputID, bytes.NewReader(request.body)); err != nil {
			reply.Err = err.Error()
		}
	} else if reply = c.get(request.ActionID); reply.Miss {
		reply = c.fetch(client, url, request.ActionID)
	}
	reply.ID = request.ID
	return reply
}
